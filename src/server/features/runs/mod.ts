import { api } from "../../../contract/api.ts";
import { runResult } from "../../../contract/runs.ts";
import type { Clock } from "../../../lib/clock.ts";
import { HOUR, SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";
import { runsPages } from "./pages/mod.tsx";
import { recentRunsRoute } from "./recent.ts";
import { insertRun, listRuns, pruneRuns } from "./store.ts";

export { runsMigrations } from "./store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  link: Link;
  settings: Pick<Settings, "database">;
  clock: Clock;
  log: Log;
}

/** The converge runs that envoys report. */
export function createRuns({ db, envoys, link, settings, clock, log }: Deps): Feature {
  link.onResult(runResult, (tx, envoy, report) => {
    const now = clock();
    const { status, drift, policy_hash: policyHash } = report;
    insertRun(tx, report, { envoyId: envoy.id, now });
    envoys.update(tx, envoy, { lastRun: { status, drift, policyHash } });
    tx.afterCommit(() => {
      envoys.touch(envoy, now, Math.max(Date.parse(report.finished_at), envoy.lastRunAt ?? 0));
    });
  });

  return {
    pages: runsPages,
    routes: [
      recentRunsRoute(db, envoys),
      handle(api.listRuns, ({ params, query }) => ({
        runs: listRuns(db, envoys.require(params.id).id, query.limit),
      })),
    ],
    async run(signal): Promise<void> {
      const { retention } = settings.database;
      if (retention === 0) return;
      const everyMs = Math.max(SECOND, Math.min(HOUR, retention));
      await repeat({ name: "pruning runs", everyMs, log, signal }, async () => {
        while (!signal.aborted && db.write((tx) => pruneRuns(tx, clock() - retention)) > 0) {
          await nextTurn();
        }
      });
    },
  };
}
