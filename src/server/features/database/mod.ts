import { api } from "../../../contract/api.ts";
import { QUERY_LIMITS } from "../../../contract/database.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip, count } from "../../../lib/text.ts";
import type { Actor } from "../../platform/caller.ts";
import { aside } from "../../platform/database/aside.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { pruneNow } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { databasePages } from "./pages/mod.tsx";
import { analyze, checkpoint, sizesOf, vacuum } from "./upkeep.ts";

interface Deps {
  db: Database;
  settings: Pick<Settings, "database">;
  clock: Clock;
  log: Log;
}

/** Each may take a whole processor. */
const MOST_QUERIES = 2;

/** Looking into the database, and tending it, while the server goes on. */
export function createDatabaseAdmin(deps: Deps): Feature {
  const { db } = deps;
  const record = (actor: Actor, what: string, summary: string, payload?: object): void =>
    db.write((tx) => tx.audit(actor, `db.${what}`, summary, payload));
  let queries = 0;
  return {
    pages: databasePages,
    routes: [
      handle(api.databaseStats, async () => {
        const tables = await aside("countRows", db.path);
        return { driver: "sqlite3" as const, ...sizesOf(db), tables };
      }),
      handle(api.databaseIntegrity, () => aside("checkIntegrity", db.path)),
      handle(api.queryDatabase, async ({ body: { sql }, caller }) => {
        if (queries >= MOST_QUERIES) {
          throw new MusterError("overloaded", `${MOST_QUERIES} queries are running already`);
        }
        record(caller, "query", clip(sql, 200), { sql });
        queries++;
        return await aside("query", db.path, { argument: sql, limitMs: QUERY_LIMITS.ms })
          .finally(() => queries--);
      }),
      handle(api.vacuumDatabase, async ({ caller }) => {
        const sizes = await vacuum(db);
        record(caller, "vacuum", `${formatBytes(sizes.reclaimed)} reclaimed`, sizes);
        return { status: "ok" as const, ...sizes };
      }),
      handle(api.checkpointDatabase, ({ caller }) => {
        // First, or this very entry would be left in the log.
        record(caller, "checkpoint", "the write-ahead log");
        return checkpoint(db);
      }),
      handle(api.analyzeDatabase, async ({ caller }) => {
        record(caller, "analyze", count(await analyze(db), "table"));
        return { status: "ok" as const };
      }),
      handle(api.pruneDatabase, async ({ caller }) => {
        const pruned = await pruneNow(deps);
        const rows = Object.values(pruned).reduce((sum, own) => sum + own, 0);
        record(caller, "prune", count(rows, "row"), pruned);
        return { status: "ok" as const, pruned };
      }),
    ],
  };
}
