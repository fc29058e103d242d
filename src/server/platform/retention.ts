import type { Clock } from "../../lib/clock.ts";
import { HOUR, SECOND } from "../../lib/duration.ts";
import type { Log } from "../../lib/log.ts";
import { nextTurn } from "../../lib/timers.ts";
import type { Database, Tx } from "./database/database.ts";
import { repeat } from "./feature.ts";
import type { Settings } from "./settings/schema.ts";

interface Deps {
  db: Database;
  settings: Pick<Settings, "database">;
  clock: Clock;
  log: Log;
}

interface Pruning {
  /** What is pruned, for the log. */
  what: string;
  /** Deletes a few of the rows older than a time, and gives how many. */
  prune(tx: Tx, before: number): number;
  signal: AbortSignal;
}

/** Applies `database.retention` to some history, a slice at a time, until aborted. */
export async function keepPruned(
  { db, settings, clock, log }: Deps,
  { what, prune, signal }: Pruning,
): Promise<void> {
  const { retention } = settings.database;
  if (retention === 0) return;
  const everyMs = Math.max(SECOND, Math.min(HOUR, retention));
  await repeat({ name: `pruning ${what}`, everyMs, log, signal }, async () => {
    while (!signal.aborted && db.write((tx) => prune(tx, clock() - retention)) > 0) {
      await nextTurn();
    }
  });
}
