import { MINUTE } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { print } from "../../lib/terminal.ts";
import { sleep } from "../../lib/timers.ts";
import type { StateFolder } from "../state/folder.ts";

export async function stop(state: StateFolder): Promise<void> {
  print(await stopRunningEnvoy(state) ? "The envoy has stopped." : "No envoy is running.");
}

/** Asks the process that holds the folder's lock to stop, and waits. Says whether there was one. */
export async function stopRunningEnvoy(state: StateFolder): Promise<boolean> {
  const pid = state.runningProcess();
  if (pid === undefined) return false;
  if (!pid) {
    throw new MusterError("conflict", `an envoy is running on ${state.path}. Stop it first`);
  }
  Deno.kill(pid, "SIGTERM");
  const deadline = performance.now() + MINUTE;
  while (state.runningProcess() === pid) {
    if (performance.now() > deadline) {
      throw new MusterError("conflict", `the envoy, process ${pid}, has not stopped`);
    }
    await sleep(50);
  }
  return true;
}
