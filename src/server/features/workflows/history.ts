import type { StepResult, WorkflowEvent, WorkflowRun } from "../../../contract/workflows.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import type { Watchers } from "../../../lib/watchers.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tasks } from "../tasks/mod.ts";
import { listRuns, requireRun, type Run, type Visit, visitsOf } from "./store.ts";

/** Reads workflow runs. A step's targets are those of its task run. */
export class History {
  constructor(
    private readonly db: Reader,
    private readonly tasks: Tasks["history"],
    private readonly watchers: Watchers,
  ) {}

  /** Newest first. */
  list({ limit, before }: { limit: number; before?: string }): WorkflowRun[] {
    const seq = before === undefined ? undefined : requireRun(this.db, before).seq;
    return listRuns(this.db, limit, seq).map(viewOf);
  }

  /** By its id, or by a start of it that no other has. Throws a 404. */
  require(reference: string): WorkflowRun {
    return viewOf(requireRun(this.db, reference));
  }

  /** In the order that they were reached. */
  steps(id: string): IteratorObject<StepResult> {
    return visitsOf(this.db, requireRun(this.db, id)).map((visit) => this.#step(visit));
  }

  /** The run as it stands, then its changes, in bursts. It stops after `end`, or on `signal`. */
  async *events(id: string, signal: AbortSignal): AsyncGenerator<Iterable<WorkflowEvent>> {
    yield [{ type: "run", workflow: this.require(id) }];
    let settled = 0;
    for await (const _ of this.watchers.follow(id, signal)) {
      const run = requireRun(this.db, id);
      yield visitsOf(this.db, run, settled).map((visit) => {
        if (visit.finished_at !== null && visit.number === settled + 1) settled++;
        return { type: "step", step: this.#step(visit) };
      });
      if (run.finished_at !== null) return yield [{ type: "end", workflow: viewOf(run) }];
    }
  }

  #step({ number, name, batch, status, reason, task_id, ...times }: Visit): StepResult {
    return {
      number,
      name,
      batch,
      status,
      reason,
      taskId: task_id,
      counts: task_id ? this.tasks.require(task_id).counts : {},
      startedAt: timestamp(times.started_at),
      finishedAt: timestampOrNull(times.finished_at),
    };
  }
}

function viewOf(run: Run): WorkflowRun {
  return {
    id: run.id,
    workflowName: run.name,
    status: run.status,
    reason: run.reason,
    currentStep: run.step,
    totalSteps: run.total_steps,
    currentBatch: run.batch,
    totalBatches: run.total_batches,
    failures: run.failures,
    target: run.target,
    operator: run.operator,
    createdAt: timestamp(run.created_at),
    finishedAt: timestampOrNull(run.finished_at),
  };
}
