import type { Clock } from "../../lib/clock.ts";
import { HOUR, MINUTE } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { sleep } from "../../lib/timers.ts";
import { Programs } from "../resources/system/programs.ts";
import type { StateFolder } from "../state/folder.ts";

/** Runs the scans that fall due, until `signal` aborts. */
export async function keepScanning(
  { state, clock, log }: { state: StateFolder; clock: Clock; log: Log },
  signal: AbortSignal,
): Promise<void> {
  // Not at start-up, and not on every host of a fleet in the same minute.
  await sleep(15 * MINUTE + Math.random() * HOUR, signal);
  for (; !signal.aborted; await sleep(15 * MINUTE, signal)) {
    try {
      const { runScans } = await import("./runner.ts");
      await runScans({ state, programs: new Programs(signal), clock });
    } catch (error) {
      log.warn("security scans are not running", { error: describeError(error) });
    }
  }
}
