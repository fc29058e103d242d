/** What a process has used, as Linux tells it. */

/** The processor time of all of its threads. */
export function cpuMicroseconds(pid: number): number {
  const [user, system] = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1)!.split(" ")
    .slice(11);
  // In ticks, of which Linux shows a hundred a second on every platform.
  return (Number(user) + Number(system)) * 10_000;
}

export function residentKib(pid: number): number {
  return Number(/VmRSS:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))![1]);
}
