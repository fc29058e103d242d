import type { Clock } from "../../../lib/clock.ts";
import { describeError, errorCode, MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip, count, listSome } from "../../../lib/text.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Watchers } from "../../../lib/watchers.ts";
import { failureLimit } from "../../../policy/tasks/rolling.ts";
import { stepAfter } from "../../../policy/tasks/workflow.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import { Jobs } from "../../platform/jobs.ts";
import type { Tasks } from "../tasks/mod.ts";
import type { WorkflowPlan } from "./plan.ts";
import { prepareStep, type StepDeps } from "./step_run.ts";
import * as store from "./store.ts";

export interface ConductorDeps extends StepDeps {
  db: Database;
  tasks: Pick<Tasks, "planner" | "history" | "dispatcher">;
  watchers: Watchers;
  clock: Clock;
  log: Log;
}

/** What to store next, given the run as it then stands. */
type Move = (tx: Tx, run: store.Run) => void;
type Ending = Pick<store.Run, "status" | "reason">;

/**
 * Takes workflow runs from step to step. Each move is decided from the database and is one
 * transaction, in which a step and its task run are made together. So a restart repeats no step.
 */
export class Conductor {
  readonly #jobs: Jobs;

  constructor(private readonly deps: ConductorDeps) {
    this.#jobs = new Jobs("a workflow run", deps.log);
  }

  /** Takes up the runs that the last server left. */
  resume(): void {
    for (const { id } of store.unfinishedRuns(this.deps.db)) this.#drive(id);
  }

  close(): Promise<void> {
    return this.#jobs.close();
  }

  /** Gives the run's id. It begins when `tx` commits. */
  start(tx: Tx, plan: WorkflowPlan): string {
    const id = crypto.randomUUID();
    const { actor, batches, ...asked } = plan;
    store.insertRun(tx, plan, { id, now: this.deps.clock() });
    const summary = plan.name + (plan.target ? ` on ${clip(plan.target, 200)}` : "");
    tx.audit(actor, "workflow.dispatch", summary, {
      id,
      ...asked,
      totalTargets: batches.flat().length,
    });
    tx.afterCommit(() => this.#drive(id));
    return id;
  }

  /** Gives the run's whole id. */
  abort(reference: string, actor: Actor): string {
    const { db, tasks } = this.deps;
    const run = store.requireRun(db, reference);
    const { id, name, status } = run;
    if (run.finished_at !== null) {
      throw new MusterError("conflict", `workflow run ${id} has already ended: it is ${status}`);
    }
    if (status === "aborting") return id;
    db.write((tx) => {
      const reason = `aborted by ${actor.name}`;
      const taskId = store.lastVisits(tx, run).at(-1)?.task_id;
      if (taskId) tasks.dispatcher.cancel(tx, taskId, reason);
      store.updateRun(tx, run, { status: "aborting", reason });
      tx.audit(actor, "workflow.abort", name, { id });
    });
    return id;
  }

  #drive(id: string): void {
    const { db, watchers } = this.deps;
    this.#jobs.start(id, async (signal) => {
      const plan = store.planOf(db, store.requireRun(db, id));
      for (let run; (run = store.requireRun(db, id)).finished_at === null; await nextTurn()) {
        const move = await this.#decide(run, plan, signal);
        if (!move || signal.aborted) return;
        db.write((tx) => move(tx, store.requireRun(tx, id)));
        watchers.changed(id);
      }
    });
  }

  async #decide(
    run: store.Run,
    plan: WorkflowPlan,
    signal: AbortSignal,
  ): Promise<Move | undefined> {
    const visits = store.lastVisits(this.deps.db, run);
    const last = visits.at(-1);
    if (last?.status === "running") return await this.#awaitStep(last, signal);
    const end = (ending?: Ending, fault = ""): Move => (tx, now) =>
      this.#endBatch(tx, { ...now, reason: now.reason || fault }, { plan, visits, ending });
    if (run.status === "aborting") return end();
    if (last?.status === "cancelled") {
      return end({ status: "aborted", reason: `step ${last.name} was ${last.reason}` });
    }

    const position = last ? stepAfter(plan.steps, last.position, last.status) : 0;
    if (position === "end") return end();
    if (position === "fail") {
      const reason = `step ${last!.name} failed: ${last!.reason}`;
      return plan.maxFailures === undefined
        ? end({ status: "failed", reason })
        : end(undefined, reason);
    }
    if ((visits.find((own) => own.position === position)?.visits ?? 0) >= plan.maxLoops) {
      const { name } = plan.steps[position]!;
      const reason = `step ${name} was reached ${count(plan.maxLoops, "time")}, which is max_loops`;
      return end({ status: "failed", reason });
    }
    return await this.#beginStep(position, { run, plan, visits });
  }

  async #beginStep(position: number, situation: Parameters<typeof prepareStep>[2]): Promise<Move> {
    const { tasks, clock } = this.deps;
    const step = situation.plan.steps[position]!;
    let fault: string | undefined;
    const task = await prepareStep(this.deps, step, situation).catch((error) => {
      // A failure of our own disk is not the step's, and must not send the workflow to on_failure.
      if (errorCode(error) === "ERR_SQLITE_ERROR") throw error;
      fault = clip(describeError(error), 1000);
    });
    return (tx, run) => {
      if (run.status !== "running") return;
      const now = clock();
      store.addVisit(tx, run, {
        position,
        name: step.name,
        status: task ? "running" : fault ? "failed" : "skipped",
        reason: task ? "" : fault ?? `not true: ${step.when}`,
        task_id: task ? tasks.dispatcher.start(tx, task) : null,
        started_at: now,
        finished_at: task ? null : now,
      });
      store.updateRun(tx, run, { step: position + 1 });
    };
  }

  async #awaitStep(visit: store.Visit, signal: AbortSignal): Promise<Move | undefined> {
    const task = await this.deps.tasks.dispatcher.untilEnded(visit.task_id!, signal);
    if (!task) return undefined;
    const failed = this.#failedHosts(task.id);
    const status = task.status === "cancelled"
      ? task.status
      : failed.length > 0
      ? "failed"
      : "complete";
    const reason = task.reason ||
      (failed.length > 0 ? `it did not succeed on ${listSome(failed)}` : "");
    const ended = { ...visit, status, reason, finished_at: task.finished_at } as const;
    return (tx, run) => store.endVisit(tx, run, ended);
  }

  /**
   * Opens the next batch, or ends the run. A run that goes on with a `reason` has had a failure
   * that only `max_failures` let it pass, and will end as failed.
   */
  #endBatch(
    tx: Tx,
    run: store.Run,
    { plan, visits, ending }: { plan: WorkflowPlan; visits: store.Visit[]; ending?: Ending },
  ): void {
    // A step that could not even start has no hosts, and counts as one failure.
    const failed = visits.filter(({ status }) => status === "failed")
      .flatMap(({ task_id, name }) => task_id ? this.#failedHosts(task_id) : [`step ${name}`]);
    const failures = run.failures + new Set(failed).size;
    const total = plan.batches.reduce((sum, { length }) => sum + length, 0);
    if (run.status === "aborting") ending = { status: "aborted", reason: run.reason };
    if (failures >= failureLimit(plan, total)) {
      const reason = `${count(failures, "host")} failed, and max_failures is ${plan.maxFailures}`;
      ending ??= { status: "failed", reason: run.reason ? `${reason}; ${run.reason}` : reason };
    }
    if (run.batch === run.total_batches) {
      ending ??= { status: run.reason ? "failed" : "complete", reason: run.reason };
    }
    const next = ending ? { ...ending, finished_at: this.deps.clock() } : { batch: run.batch + 1 };
    store.updateRun(tx, run, { failures, ...next });
  }

  #failedHosts(taskId: string): string[] {
    const { history } = this.deps.tasks;
    const { counts, totalTargets } = history.require(taskId);
    if (counts.complete === totalTargets) return [];
    return [...history.targets(taskId, { omitOutput: true })]
      .filter(({ status }) => status !== "complete").map(({ hostname }) => hostname);
  }
}
