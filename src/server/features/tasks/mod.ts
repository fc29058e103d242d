import { api } from "../../../contract/api.ts";
import type { Log } from "../../../lib/log.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { Watchers } from "../../../lib/watchers.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { eventStream, jsonStream } from "../../platform/http/streams.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Catalog } from "../definitions/mod.ts";
import type { Targets } from "../targets/mod.ts";
import type { BatchDeps } from "./batch.ts";
import { Dispatcher } from "./dispatcher.ts";
import { History } from "./history.ts";
import { Operations } from "./operations.ts";
import { tasksPages } from "./pages/mod.tsx";
import { Planner } from "./planner.ts";
import { resultRoutes } from "./result_routes.ts";
import { pruneRuns, unfinishedRuns } from "./run_store.ts";

export { tasksMigrations } from "./migrations.ts";
export { commandsOf, type NewRun } from "./run.ts";
export { pruneChildren } from "./run_store.ts";

interface Deps extends Omit<BatchDeps, "watchers"> {
  targets: Targets;
  catalog: Catalog;
  settings: Pick<Settings, "checkin" | "database" | "task">;
  log: Log;
}

/** What workflows and schedules build on. */
export interface Tasks {
  history: History;
  operations: Operations;
  planner: Planner;
  dispatcher: Dispatcher;
}

/** Running a command on many hosts, at most once on each. */
export function createTasks(deps: Deps): Feature & Tasks {
  const watchers = new Watchers();
  const history = new History(deps.db, watchers);
  const planner = new Planner(deps);
  const dispatcher = new Dispatcher({ ...deps, watchers });
  const operations = new Operations({ ...deps, planner, dispatcher, history });
  return {
    history,
    operations,
    planner,
    dispatcher,
    routes: [...routes(history, operations), ...resultRoutes(history)],
    pages: tasksPages,
    takeOver(tx, reason): void {
      for (const { id } of unfinishedRuns(tx)) dispatcher.cancel(tx, id, reason);
    },
    async run(signal): Promise<void> {
      dispatcher.resume();
      const pruning = keepPruned(deps, { what: "task runs", prune: pruneRuns, signal });
      await untilAborted(signal);
      await dispatcher.close();
      watchers.close();
      await pruning;
    },
  };
}

function routes(history: History, operations: Operations): Handler[] {
  const status = "cancelled" as const;
  return [
    handle(api.dispatchTask, ({ body, caller }) => operations.dispatch(body, caller)),
    handle(api.rerunTask, ({ params, body, caller }) => operations.rerun(params.id, body, caller)),
    handle(api.listTasks, ({ query }) => ({ tasks: history.list(query) })),
    handle(api.getTask, ({ params, query }) => {
      const task = history.require(params.id);
      return jsonStream({ task, targets: history.targets(task.id, query) });
    }),
    handle(api.watchTask, ({ params, query }) => {
      const { id } = history.require(params.id);
      return eventStream((signal) => history.events(id, { ...query, signal }));
    }),
    handle(
      api.cancelTask,
      ({ params, caller }) => ({ status, ...operations.cancel(params.id, caller) }),
    ),
    handle(
      api.cancelRunningTasks,
      ({ caller }) => ({ status, count: operations.cancelRunning(caller) }),
    ),
  ];
}
