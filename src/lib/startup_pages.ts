/** Reclaims pages and destroys nothing: one that is wanted again is read from the file again. */
const MADV_PAGEOUT = 21;

/**
 * Gives the system back the read-only data of the runtime's executable, most of which is a snapshot
 * that only its start reads. It needs Linux 5.4, and leaves pages that another process shares.
 */
export function releaseStartupPages(): void {
  if (Deno.build.os !== "linux") return;
  const libc = Deno.dlopen("libc.so.6", {
    madvise: { parameters: ["usize", "usize", "i32"], result: "i32" },
  });
  try {
    for (const line of Deno.readTextFileSync("/proc/self/maps").split("\n")) {
      const [, from, to] = /^(\w+)-(\w+) r--p /.exec(line) ?? [];
      if (!from || !line.endsWith(` ${Deno.execPath()}`)) continue;
      const [start, end] = [BigInt(`0x${from}`), BigInt(`0x${to}`)];
      libc.symbols.madvise(start, end - start, MADV_PAGEOUT);
    }
  } finally {
    libc.close();
  }
}
