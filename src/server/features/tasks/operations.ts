import type { Dispatched, DispatchRequest, TaskTarget } from "../../../contract/tasks.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip, count } from "../../../lib/text.ts";
import { batchLength } from "../../../policy/tasks/rolling.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { History } from "./history.ts";
import type { Planner } from "./planner.ts";
import type { NewRun } from "./run.ts";
import { requireRun, unfinishedRuns } from "./run_store.ts";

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

  /** For a run that nobody waits on. The function that this gives starts it, and gives its id. */
  async prepare(request: DispatchRequest, actor: Actor): Promise<(tx: Tx) => string> {
    const run = await this.deps.planner.plan(request, actor);
    return (tx) => this.#start(tx, run, { actor, attended: false });
  }

  /** The id of a run of that definition that has not ended, if there is one. */
  runningAs(name: string): string | undefined {
    return unfinishedRuns(this.deps.db).find((run) => run.name === name)?.id;
  }

  /** The request is judged anew: by today's definition, settings and guardrail. */
  async rerun(reference: string, { failed, ...anew }: Rerun, actor: Actor): Promise<Dispatched> {
    const { db, history, envoys, planner } = this.deps;
    const { id, plan: { request, target }, finished_at } = requireRun(db, reference);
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

  /** The audit entry has all that was asked for. */
  #start(
    tx: Tx,
    run: NewRun,
    { actor, attended, rerunOf }: { actor: Actor; attended: boolean; rerunOf?: string },
  ): string {
    const id = this.deps.dispatcher.start(tx, run, { attended });
    const { request, rendered: _, action: __, ...plan } = run.plan;
    const totalTargets = run.targets.length;
    const hosts = `${clip(plan.target, 200)} (${count(totalTargets, "host")})`;
    const payload = {
      id,
      ...plan,
      taskName: run.name,
      params: request?.params,
      totalTargets,
      rerunOf,
    };
    tx.audit(actor, "task.dispatch", `${clip(plan.command, 200)} on ${hosts}`, payload);
    return id;
  }

  #begin(run: NewRun, actor: Actor, rerunOf?: string): Dispatched {
    const { plan, targets } = run;
    const id = plan.request?.dryRun
      ? ""
      : this.deps.db.write((tx) => this.#start(tx, run, { actor, attended: true, rerunOf }));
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
