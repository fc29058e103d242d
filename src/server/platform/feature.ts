import { HOUR, MINUTE } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { sleep } from "../../lib/timers.ts";
import type { Pages } from "../console/page.ts";
import type { Check } from "./checks.ts";
import type { Tx } from "./database/database.ts";
import type { Handler } from "./http/handler.ts";
import type { Kept } from "./kept.ts";

/** What a feature adds to the server. */
export interface Feature {
  routes?: Handler[];
  /** Its part of the web console. */
  pages?: Pages;
  /** What it tells doctor. */
  checks?: Check[];
  /** Its files, for backups, the replica and standbys. Replace such a file whole, never in place. */
  keeps?: Kept[];
  /**
   * Called once, before `run`, when the database has come from a backup or from another server.
   * Work that it shows as under way may have ended long ago, and must be given up here.
   */
  takeOver?(tx: Tx, reason: string): void;
  /** Work that lasts until `signal` aborts. Shutdown waits for it before closing the database. */
  run?(signal: AbortSignal): Promise<void>;
}

export interface Repeating {
  /** Names the job in the log when it fails. */
  name: string;
  everyMs: number;
  log: Log;
  signal: AbortSignal;
}

/** Does a job now and then at an interval, until aborted. A failure is logged and tried again. */
export async function repeat(
  { name, everyMs, log, signal }: Repeating,
  job: () => void | Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    try {
      await job();
    } catch (error) {
      log.error(`${name} failed`, { error: describeError(error) });
    }
    await sleep(everyMs, signal);
  }
}

/** Takes a day's snapshot anew every hour, so that the day's last stands, whenever the server ran. */
export async function snapshotDaily(
  how: Omit<Repeating, "everyMs">,
  snapshot: () => Promise<void>,
): Promise<void> {
  // Just after a start, envoys that have yet to reconnect would be recorded as an outage.
  await sleep(2 * MINUTE, how.signal);
  await repeat({ ...how, everyMs: HOUR }, snapshot);
}
