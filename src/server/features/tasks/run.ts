import type { DispatchRequest, TargetCounts, TaskRun } from "../../../contract/tasks.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { batchLength, failureLimit, type Rolling } from "../../../policy/tasks/rolling.ts";
import type { Envoy } from "../envoys/mod.ts";

/** All that is settled when a run starts. It is stored, so a later publish cannot change it. */
export interface Plan extends Rolling {
  action: "run" | "reboot";
  /** Where targets have commands of their own, the template that those came from. */
  command: string;
  /** Whether it came from a definition, and so may have had values quoted into it. */
  rendered: boolean;
  target: string;
  operator: string;
  timeoutSecs: number;
  nice: number;
  healthCheck?: string;
  forced: boolean;
  /** What a rerun asks for again. */
  request?: DispatchRequest;
}

/** A run that is ready to start. */
export interface NewRun {
  /** Only a `task` is listed. A `step` belongs to a workflow run, and a `check` to a task run. */
  kind: "task" | "step" | "check";
  parentId?: string;
  /** Of its definition. */
  name?: string;
  plan: Plan;
  /** In the order that they run. */
  targets: { envoy: Envoy; command?: string }[];
}

/** A stored run. */
export interface Run {
  seq: number;
  id: string;
  kind: NewRun["kind"];
  parent_id: string | null;
  name: string | null;
  status: TaskRun["status"];
  reason: string;
  total: number;
  /** The batch under way, from 1. */
  batch: number;
  batch_opened_at: number;
  /** The latest health check, and the batch that it follows. */
  check_id: string | null;
  checked_batch: number;
  created_at: number;
  finished_at: number | null;
  plan: Plan;
}

/** The commands of a run that the server's guardrail has a say in. */
export function commandsOf({ plan, targets }: NewRun): string[] {
  if (plan.forced || plan.action !== "run") return [];
  const own = targets.map(({ command }) => command ?? plan.command);
  return [...own.length > 0 ? own : [plan.command], plan.healthCheck ?? []].flat();
}

/** The targets that have ended without success. */
export function failuresIn({ total }: Run, counts: TargetCounts): number {
  const { pending = 0, dispatched = 0, complete = 0 } = counts;
  return total - pending - dispatched - complete;
}

export function hasTooManyFailures(run: Run, counts: TargetCounts): boolean {
  return failuresIn(run, counts) >= failureLimit(run.plan, run.total);
}

/** A run as the API shows it. */
export function viewOfRun({ plan, ...run }: Run, counts: TargetCounts): TaskRun {
  return {
    id: run.id,
    command: plan.command,
    target: plan.target,
    operator: plan.operator,
    status: run.status,
    reason: run.reason,
    totalTargets: run.total,
    counts,
    timeoutSecs: plan.timeoutSecs,
    nice: plan.nice,
    batchSize: plan.batchSize ?? null,
    maxFailures: plan.maxFailures ?? null,
    healthCheck: plan.healthCheck ?? null,
    healthCheckId: run.check_id,
    currentBatch: run.batch,
    totalBatches: Math.ceil(run.total / batchLength(plan, run.total)),
    taskName: run.name,
    workflowId: run.kind === "step" ? run.parent_id : null,
    forced: plan.forced,
    createdAt: timestamp(run.created_at),
    finishedAt: timestampOrNull(run.finished_at),
  };
}
