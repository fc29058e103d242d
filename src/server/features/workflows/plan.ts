import type { WorkflowRequest } from "../../../contract/workflows.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { ValueMap } from "../../../lib/values.ts";
import { paramsFault, withParams } from "../../../policy/tasks/params.ts";
import { batchLength, type Rolling } from "../../../policy/tasks/rolling.ts";
import type { Step } from "../../../policy/tasks/step.ts";
import type { TaskDefinition } from "../../../policy/tasks/task.ts";
import { textOf } from "../../../policy/tasks/templates.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Catalog } from "../definitions/mod.ts";
import type { Targets } from "../targets/mod.ts";
import type { Tasks } from "../tasks/mod.ts";

/** A step with its task's settings filled in. Only one with hosts of its own has a `target`. */
export interface PlannedStep extends Step {
  definition?: Pick<TaskDefinition, "name" | "params" | "healthCheck">;
}

/** All that is settled when a workflow starts. It is stored, so a later publish cannot change it. */
export interface WorkflowPlan extends Rolling {
  name: string;
  operator: string;
  actor: Actor;
  target?: string;
  params: ValueMap;
  maxLoops: number;
  steps: PlannedStep[];
  /** The ids of each batch's envoys. A workflow with no target has one batch, which is empty. */
  batches: string[][];
}

export interface PlanDeps {
  catalog: Catalog;
  targets: Targets;
  tasks: Pick<Tasks, "planner">;
}

/** Refuses here whatever can be known to go wrong before the first step has changed anything. */
export async function planWorkflow(
  deps: PlanDeps,
  request: WorkflowRequest,
  { name: caller, source }: Actor,
): Promise<WorkflowPlan> {
  const { name, operator } = request;
  const workflow = await deps.catalog.workflow(name);
  const params = withParams(workflow, request.params);
  const target = request.target ?? workflow.target;
  const actor = { name: caller, source };

  const steps: PlannedStep[] = [];
  for (const written of workflow.steps) {
    const step = await planStep(deps, written, target).catch((cause) => {
      throw new MusterError("invalid", `step ${written.name}: ${describeError(cause)}`, { cause });
    });
    steps.push(step);
    // As written. Each is judged again once its values are filled in.
    const commands = [step.command, step.healthCheck, step.definition?.healthCheck]
      .flatMap((own) => own === undefined || step.force ? [] : [textOf(own)]);
    await deps.tasks.planner.guard(commands, { target: step.target ?? target!, operator, actor });
  }
  if (request.target !== undefined && steps.every((step) => step.target !== undefined)) {
    throw new MusterError("invalid", `"target" has no use: every step of ${name} has its own`);
  }

  const ids = target === undefined ? [] : (await deps.targets.require(target)).map(({ id }) => id);
  const length = batchLength(workflow, ids.length);
  const batches = Array.from(
    { length: Math.max(1, Math.ceil(ids.length / length)) },
    (_, batch) => ids.slice(batch * length, (batch + 1) * length),
  );
  const { maxLoops, batchSize, maxFailures } = workflow;
  return {
    name,
    operator,
    actor,
    target,
    params,
    maxLoops,
    batchSize,
    maxFailures,
    steps,
    batches,
  };
}

async function planStep(
  { catalog, targets }: PlanDeps,
  step: Step,
  workflowTarget: string | undefined,
): Promise<PlannedStep> {
  const task = step.task === undefined ? undefined : await catalog.task(step.task, "task");
  const fault = task && paramsFault(task, Object.keys(step.params));
  if (fault) throw new Error(fault);
  const target = step.target ?? (workflowTarget === undefined ? task?.target : undefined);
  if ((target ?? workflowTarget) === undefined) throw new Error('"target" is required');
  if (target !== undefined && step.when === undefined) await targets.require(target);
  if (!task) return step;
  return {
    ...step,
    target,
    definition: { name: task.name, params: task.params, healthCheck: task.healthCheck },
    command: task.command,
    timeout: step.timeout ?? task.timeout,
    nice: step.nice ?? task.nice,
    force: step.force ?? task.force,
    batchSize: step.batchSize ?? task.batchSize,
    maxFailures: step.maxFailures ?? task.maxFailures,
  };
}
