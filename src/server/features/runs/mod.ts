import { api } from "../../../contract/api.ts";
import { type RunReport, runResult } from "../../../contract/runs.ts";
import type { Clock } from "../../../lib/clock.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";
import { announceRun } from "./events.ts";
import { memoryRuns } from "./memory_store.ts";
import { runsPages } from "./pages/mod.tsx";
import { recentRunsRoute } from "./recent.ts";
import { databaseRuns, pruneRuns, type RunStore } from "./store.ts";

export { type NumberedRun, runsMigrations, type RunStore } from "./store.ts";

interface Deps {
  db: Database;
  events: Events;
  envoys: Registry;
  link: Link;
  settings: Pick<Settings, "database" | "tuning">;
  clock: Clock;
  log: Log;
}

type RunListener = (tx: Tx, envoy: Envoy, report: RunReport) => void;

export interface Runs extends Feature {
  store: RunStore;
  /** Calls `listener` in the transaction that stores each run. */
  onRun(listener: RunListener): void;
}

/** The converge runs that envoys report. */
export function createRuns(deps: Deps): Runs {
  const { db, envoys, link, clock } = deps;
  const { run_store, run_store_capacity } = deps.settings.tuning;
  const store = run_store === "memory" ? memoryRuns(run_store_capacity) : databaseRuns(db);
  const listeners: RunListener[] = [];
  link.onResult(runResult, (tx, envoy, report) => {
    const now = clock();
    const { status, drift, policy_hash: policyHash, inputs_hash: inputsHash = "" } = report;
    store.add(tx, { envoyId: envoy.id, receivedAt: now, report });
    envoys.update(tx, envoy, { lastRun: { status, drift, policyHash, inputsHash } });
    for (const listener of listeners) listener(tx, envoy, report);
    announceRun(tx, deps.events, { envoy, report });
    tx.afterCommit(() => {
      envoys.touch(envoy, now, Math.max(Date.parse(report.finished_at), envoy.lastRunAt ?? 0));
    });
  });

  return {
    store,
    onRun: (listener) => listeners.push(listener),
    pages: runsPages,
    routes: [
      recentRunsRoute(store, envoys),
      handle(api.listRuns, ({ params, query }) => ({
        runs: store.of(envoys.require(params.id).id, query.limit),
      })),
    ],
    run: (signal) => keepPruned(deps, { what: "runs", prune: pruneRuns, signal }),
  };
}
