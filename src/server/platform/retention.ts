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
  /** In place of `database.retention`. */
  retention?: number;
  signal: AbortSignal;
}

/** What each database's features have said that they prune. */
const prunings = new WeakMap<Database, Pruning[]>();

/** Applies `database.retention` to some history, a slice at a time, until aborted. */
export async function keepPruned(deps: Deps, pruning: Pruning): Promise<void> {
  const { db, settings, log } = deps;
  const { retention = settings.database.retention } = pruning;
  if (retention === 0) return;
  prunings.set(db, [...prunings.get(db) ?? [], pruning]);
  const { what, signal } = pruning;
  const everyMs = Math.max(SECOND, Math.min(HOUR, retention));
  await repeat(
    { name: `pruning ${what}`, everyMs, log, signal },
    async () => void await pruneOnce(deps, pruning),
  );
}

/** Does now what every {@link keepPruned} would do next, and gives how many rows each deleted. */
export async function pruneNow(deps: Deps): Promise<Record<string, number>> {
  const pruned: Record<string, number> = {};
  for (const own of prunings.get(deps.db) ?? []) pruned[own.what] = await pruneOnce(deps, own);
  return pruned;
}

async function pruneOnce(
  { db, settings, clock }: Deps,
  { prune, retention = settings.database.retention, signal }: Pruning,
): Promise<number> {
  const before = clock() - retention;
  let total = 0;
  for (let rows; !signal.aborted && (rows = db.write((tx) => prune(tx, before))) > 0;) {
    total += rows;
    await nextTurn();
  }
  return total;
}
