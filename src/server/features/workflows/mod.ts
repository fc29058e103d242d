import { api } from "../../../contract/api.ts";
import type { WorkflowRequest } from "../../../contract/workflows.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { Watchers } from "../../../lib/watchers.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { eventStream, jsonStream } from "../../platform/http/streams.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Catalog } from "../definitions/mod.ts";
import { Conductor, type ConductorDeps } from "./conductor.ts";
import { History } from "./history.ts";
import { workflowsPages } from "./pages/mod.ts";
import { planWorkflow } from "./plan.ts";
import { pruneRuns, unfinishedRuns, updateRun } from "./store.ts";

export { workflowsMigrations } from "./store.ts";

interface Deps extends Omit<ConductorDeps, "watchers"> {
  catalog: Catalog;
  settings: Pick<Settings, "database">;
}

export interface Workflows {
  /** Checks a request. The function that it gives starts the run, audits that, and gives its id. */
  prepare(request: WorkflowRequest, actor: Actor): Promise<(tx: Tx) => string>;
  /** The id of a run of that workflow that has not ended, if there is one. */
  runningAs(name: string): string | undefined;
}

/** Steps that follow and branch from each other, over the hosts of one batch at a time. */
export function createWorkflows(deps: Deps): Feature & Workflows {
  const { db, tasks } = deps;
  const watchers = new Watchers();
  const conductor = new Conductor({ ...deps, watchers });
  const history = new History(db, tasks.history, watchers);
  const prepare: Workflows["prepare"] = async (request, actor) => {
    const plan = await planWorkflow(deps, request, actor);
    return (tx) => conductor.start(tx, plan);
  };
  return {
    prepare,
    runningAs: (name) => unfinishedRuns(db).find((run) => run.name === name)?.id,
    pages: workflowsPages,
    takeOver(tx, reason): void {
      for (const run of unfinishedRuns(tx)) updateRun(tx, run, { status: "aborting", reason });
    },
    routes: [
      handle(api.runWorkflow, async ({ body, caller }) => (
        { id: db.write(await prepare(body, caller)), status: "running" as const }
      )),
      handle(api.listWorkflows, ({ query }) => ({ workflows: history.list(query) })),
      handle(api.getWorkflow, ({ params, query }) => {
        const run = history.require(params.id);
        const steps = history.steps(run.id).map((step) => (
          { ...step, targets: step.taskId ? tasks.history.targets(step.taskId, query) : [] }
        ));
        return jsonStream({ ...run, steps });
      }),
      handle(api.watchWorkflow, ({ params }) => {
        const { id } = history.require(params.id);
        return eventStream((signal) => history.events(id, signal));
      }),
      handle(api.abortWorkflow, ({ params, caller }) => (
        { status: "aborting" as const, id: conductor.abort(params.id, caller) }
      )),
    ],
    async run(signal): Promise<void> {
      conductor.resume();
      const pruning = keepPruned(deps, { what: "workflow runs", prune: pruneRuns, signal });
      await untilAborted(signal);
      await conductor.close();
      watchers.close();
      await pruning;
    },
  };
}
