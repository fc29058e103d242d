import type { Dispatched, DispatchRequest, TaskTarget } from "../../../contract/tasks.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip, count } from "../../../lib/text.ts";
import { batchLength } from "../../../policy/tasks/rolling.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { History } from "./history.ts";
import { auditDispatch, type Planner } from "./planner.ts";
import type { NewRun } from "./run.ts";
import { unfinishedRuns } from "./run_store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  planner: Planner;
  dispatcher: Dispatcher;
  history: History;
}

type Rerun = Pick<DispatchRequest, "operator" | "dryRun" | "force"> & { failed: boolean };

/** What an operator can do to tasks, each with its audit entry. */
export class Operations {
  constructor(private readonly deps: Deps) {}

  async dispatch(request: DispatchRequest, actor: Actor): Promise<Dispatched> {
    return this.#begin(await this.deps.planner.plan(request, actor), actor);
  }

  /** The request is judged anew: by today's definition, settings and guardrail. */
  async rerun(reference: string, { failed, ...anew }: Rerun, actor: Actor): Promise<Dispatched> {
    const { history, envoys, planner } = this.deps;
    const { id, plan: { request, target }, finished_at } = history.stored(reference);
    if (!request) {
      throw new MusterError("conflict", "a workflow's step or a health check cannot run alone");
    }
    if (finished_at === null) throw new MusterError("conflict", `task run ${id} has not ended`);
    const among = [...history.targets(id, { omitOutput: true })]
      .filter(({ status }) => !failed || status !== "complete")
      .flatMap(({ hostname }) => envoys.holderOf(hostname) ?? []);
    if (among.length === 0) {
      const why = failed ? '"failed" matches no envoy: every target succeeded or' : "every target";
      throw new MusterError("invalid", `${why} has been revoked`);
    }
    return this.#begin(
      await planner.plan({ ...request, ...anew, target }, actor, among),
      actor,
      id,
    );
  }

  cancel(reference: string, actor: Actor): { id: string; alreadyEnded: boolean } {
    const { db, history, dispatcher } = this.deps;
    const { id, command } = history.require(reference);
    return db.write((tx) => {
      const cancelled = dispatcher.cancel(tx, id, `cancelled by ${actor.name}`);
      if (cancelled) tx.audit(actor, "task.cancel", clip(command, 200), { ids: [id] });
      return { id, alreadyEnded: !cancelled };
    });
  }

  /** Gives how many runs there were. */
  cancelRunning(actor: Actor): number {
    const { db, dispatcher } = this.deps;
    return db.write((tx) => {
      const ids = unfinishedRuns(tx).filter(({ kind }) => kind !== "check").map(({ id }) => id);
      for (const id of ids) dispatcher.cancel(tx, id, `cancelled by ${actor.name}`);
      if (ids.length > 0) tx.audit(actor, "task.cancel", count(ids.length, "task run"), { ids });
      return ids.length;
    });
  }

  #begin(run: NewRun, actor: Actor, rerunOf?: string): Dispatched {
    const { db, dispatcher } = this.deps;
    const { plan, targets } = run;
    const id = plan.request?.dryRun ? "" : db.write((tx) => {
      const id = dispatcher.start(tx, run, { attended: true });
      auditDispatch(tx, actor, { id, run, rerunOf });
      return id;
    });
    const length = batchLength(plan, targets.length);
    return {
      id,
      status: id ? "running" : "dry_run",
      command: plan.command,
      targetGlob: plan.target,
      totalTargets: targets.length,
      targets: targets.map(({ envoy: { id, hostname }, command }, position) => (
        { id, hostname, batch: Math.floor(position / length) + 1, command, ...NOT_STARTED }
      )),
    };
  }
}

const NOT_STARTED: Omit<TaskTarget, "id" | "hostname" | "batch"> = {
  status: "pending",
  reason: "",
  exitCode: null,
  stdout: "",
  stderr: "",
  truncated: false,
  durationMs: 0,
};
