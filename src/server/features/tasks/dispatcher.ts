import {
  type TaskOutcome,
  taskOutcomeNotice,
  taskResult,
  tasksCancelNotice,
  tasksRunningNotice,
} from "../../../contract/task_orders.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { count, listSome } from "../../../lib/text.ts";
import { SYSTEM } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import { Jobs } from "../../platform/jobs.ts";
import { Batch, type BatchDeps } from "./batch.ts";
import { failuresIn, hasTooManyFailures, type NewRun, type Run } from "./run.ts";
import * as runs from "./run_store.ts";
import { endOpenTargets, saveOutcome, targetsOf, targetsOfBatch } from "./target_store.ts";

/** How long envoys get to return to a server that has started. Twice their longest back-off. */
const RETURN_MS = 30 * SECOND;

/** Takes runs from their start to their end. The database holds all that a restart needs. */
export class Dispatcher {
  readonly #jobs: Jobs;
  /** Those under way, by their run's id. */
  readonly #batches = new Map<string, Batch>();
  #startedAt = 0;

  constructor(private readonly deps: BatchDeps & { log: Log }) {
    const { db, link, log } = deps;
    this.#jobs = new Jobs("a task run", log);
    link.onConnect(({ envoy }) => this.#batches.forEach((batch) => batch.connected(envoy.id)));
    link.onResult(taskResult, (tx, { id }, outcome) => this.#answered(tx, id, outcome));
    link.onNotice(
      taskOutcomeNotice,
      ({ envoy }, outcome) => db.write((tx) => this.#answered(tx, envoy.id, outcome)),
    );
    link.onNotice(tasksRunningNotice, (session, running) => {
      const ids = running.ids.filter((id) => runs.peekAtRun(db, id)?.status === "cancelled");
      if (ids.length > 0) session.notify(tasksCancelNotice, { ids });
    });
  }

  /** Takes up the runs that the last server left. */
  resume(): void {
    this.#startedAt = this.deps.clock();
    for (const { id } of runs.unfinishedRuns(this.deps.db)) this.#drive(id, false);
  }

  close(): Promise<void> {
    return this.#jobs.close();
  }

  /**
   * Gives the run's id. It begins when `tx` commits. One that is `attended` has someone waiting,
   * who is told at once of hosts that show as offline, even if the server has only just started.
   */
  start(tx: Tx, run: NewRun, { attended = false } = {}): string {
    const id = crypto.randomUUID();
    runs.insertRun(tx, run, { id, now: this.deps.clock() });
    tx.afterCommit(() => this.#drive(id, attended));
    return id;
  }

  /** Ends a run and its commands. Gives whether there was anything to end. */
  cancel(tx: Tx, id: string, reason: string): boolean {
    const run = runs.findRun(tx, id);
    if (!run || run.finished_at !== null) return false;
    const running = endOpenTargets(tx, run, "cancelled");
    this.#finish(tx, run, { status: "cancelled", reason });
    if (run.check_id) this.cancel(tx, run.check_id, reason);
    tx.afterCommit(() => {
      this.#jobs.stop(id);
      for (const envoyId of running) {
        this.deps.link.sessionOf(envoyId)?.notify(tasksCancelNotice, { ids: [id] });
      }
    });
    return true;
  }

  /** The run once it has ended, or `undefined` if `signal` aborts first. */
  async untilEnded(id: string, signal: AbortSignal): Promise<Run | undefined> {
    const { db, watchers } = this.deps;
    for await (const _ of watchers.follow(id, signal)) {
      if (runs.peekAtRun(db, id)?.status !== "running") return runs.findRun(db, id);
    }
  }

  #answered(tx: Tx, envoyId: string, outcome: TaskOutcome): void {
    const run = runs.peekAtRun(tx, outcome.id);
    if (!run || !saveOutcome(tx, { seq: run.seq, envoyId }, outcome)) return;
    tx.afterCommit(() => {
      this.#batches.get(outcome.id)?.answered(envoyId);
      this.deps.watchers.changed(outcome.id);
    });
  }

  #drive(id: string, attended: boolean): void {
    const { db, watchers, clock } = this.deps;
    const patientUntil = attended ? 0 : this.#startedAt + RETURN_MS;
    this.#jobs.start(id, async (signal) => {
      for (;;) {
        const run = runs.findRun(db, id);
        if (run?.status !== "running") return;
        const batch = new Batch(this.deps, run, patientUntil);
        this.#batches.set(id, batch);
        await batch.finish(signal).finally(() => this.#batches.delete(id));
        const ending = signal.aborted ? undefined : await this.#endingOf(run, signal);
        if (signal.aborted) return;
        db.write((tx) =>
          ending ? this.#end(tx, run, ending) : runs.openNextBatch(tx, run, clock())
        );
        watchers.changed(id);
      }
    });
  }

  /** How a run ends after its present batch, if it does. */
  async #endingOf(run: Run, signal: AbortSignal): Promise<Ending | undefined> {
    const counts = runs.countsOf(this.deps.db, run);
    if (!counts.pending) return { status: "complete", reason: "" };
    if (hasTooManyFailures(run, counts)) {
      const failures = count(failuresIn(run, counts), "target");
      const reason = `${failures} failed, and the limit is ${run.plan.maxFailures}`;
      return { status: "aborted", reason };
    }
    const checkId = run.checked_batch === run.batch ? run.check_id : this.#startCheck(run);
    const check = checkId && await this.untilEnded(checkId, signal);
    if (!check) return undefined;
    const unwell = [...targetsOf(this.deps.db, check)].filter(({ status }) =>
      status !== "complete"
    );
    if (unwell.length === 0) return undefined;
    const hosts = listSome(unwell.map(({ hostname }) => hostname));
    return { status: "aborted", reason: `the health check failed on ${hosts}` };
  }

  /** Runs the health check, if there is one, on the hosts that the batch may have changed. */
  #startCheck(run: Run): string | undefined {
    const { db, envoys, watchers } = this.deps;
    const { healthCheck: command, rendered, target, operator, timeoutSecs, nice, forced } =
      run.plan;
    if (command === undefined) return undefined;
    const targets = [...targetsOfBatch(db, run)]
      .filter(({ status }) => status !== "offline" && status !== "blocked")
      .map(({ envoy_id }) => ({ envoy: envoys.require(envoy_id) }));
    if (targets.length === 0) return undefined;
    const plan = { command, rendered, target, operator, timeoutSecs, nice, forced };
    return db.write((tx) => {
      const check: NewRun = {
        kind: "check",
        parentId: run.id,
        plan: { ...plan, action: "run" },
        targets,
      };
      const id = this.start(tx, check);
      runs.noteCheck(tx, run, id);
      tx.afterCommit(() => watchers.changed(run.id));
      return id;
    });
  }

  #end(tx: Tx, run: Run, ending: Ending): void {
    if (ending.status === "aborted") {
      endOpenTargets(tx, run, "skipped");
      tx.audit(SYSTEM, "task.abort", `${run.id}: ${ending.reason}`, { id: run.id });
    }
    this.#finish(tx, run, ending);
  }

  #finish(tx: Tx, run: Run, ending: Ending): void {
    runs.finishRun(tx, run, { ...ending, now: this.deps.clock() });
    tx.afterCommit(() => this.deps.watchers.changed(run.id));
  }
}

type Ending = Pick<Run, "status" | "reason">;
