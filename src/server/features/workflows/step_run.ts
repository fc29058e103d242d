/** Makes the task run that carries out one step for one batch. */
import { DEFAULT_TIMEOUT_SECS } from "../../../contract/tasks.ts";
import { describeError } from "../../../lib/errors.ts";
import { slicer } from "../../../lib/timers.ts";
import { stringsIn, type Value, valueAt } from "../../../lib/values.ts";
import { holds } from "../../../policy/condition/evaluate.ts";
import { withParams } from "../../../policy/tasks/params.ts";
import { parseWhen } from "../../../policy/tasks/step.ts";
import { type HostResult, StepFacts } from "../../../policy/tasks/step_facts.ts";
import {
  type Facts,
  renderCommand,
  renderParams,
  textOf,
  usesHost,
} from "../../../policy/tasks/templates.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { commandsOf, type NewRun, type Tasks } from "../tasks/mod.ts";
import type { PlannedStep, WorkflowPlan } from "./plan.ts";
import type { Run, Visit } from "./store.ts";

export interface StepDeps {
  envoys: Registry;
  targets: Targets;
  tasks: Pick<Tasks, "planner" | "history">;
}

interface Situation {
  run: Run;
  plan: WorkflowPlan;
  /** The last to each step in this batch. */
  visits: Visit[];
}

const REBOOT_TIMEOUT_SECS = 600;

/** Gives `undefined` when the step's `when` holds for no host. Throws why it cannot be run. */
export async function prepareStep(
  deps: StepDeps,
  step: PlannedStep,
  situation: Situation,
): Promise<NewRun | undefined> {
  const { run, plan } = situation;
  const batch = plan.batches[run.batch - 1]!.map((id) => deps.envoys.require(id));
  const factsFor = factsOf(deps, situation, batch);
  const matched = step.target === undefined ? batch : await deps.targets.select(step.target);
  if (matched.length === 0) {
    // A step that would have been skipped anyway has no need of hosts.
    if (!conditionOf(step)(factsFor(""))) return undefined;
    throw new Error(`its target matches no envoy: ${step.target}`);
  }

  const [pause, applies] = [slicer(), conditionOf(step)];
  const eachHost = [step.command ?? "", ...stringsIn(step.params).map(([text]) => text)].some(
    usesHost,
  );
  const targets: NewRun["targets"] = [];
  let first: Commands | undefined;
  for (const envoy of matched) {
    await pause();
    const facts = factsFor(envoy.hostname);
    if (!applies(facts)) continue;
    const own = first && !eachHost ? first : await commandsFor(step, facts);
    first ??= own;
    if (own.healthCheck !== first.healthCheck) throw new Error("its health check differs by host");
    targets.push({ envoy, command: own.command });
  }
  if (!first) return undefined;

  const alike = targets.every(({ command }) => command === first.command);
  const task: NewRun = {
    kind: "step",
    parentId: run.id,
    name: step.definition?.name,
    targets: alike ? targets.map(({ envoy }) => ({ envoy })) : targets,
    plan: {
      action: step.reboot ? "reboot" : "run",
      command: alike ? first.command : textOf(step.command!),
      healthCheck: first.healthCheck,
      rendered: true,
      target: step.target ?? plan.target!,
      operator: plan.operator,
      timeoutSecs: step.timeout ?? (step.reboot ? REBOOT_TIMEOUT_SECS : DEFAULT_TIMEOUT_SECS),
      nice: step.nice ?? 0,
      batchSize: step.batchSize,
      maxFailures: step.maxFailures,
      forced: step.force ?? false,
    },
  };
  await deps.tasks.planner.guard(commandsOf(task), { ...task.plan, actor: plan.actor });
  return task;
}

interface Commands {
  command: string;
  healthCheck: string | undefined;
}

/** A task's templates see the task's parameters, and the step's own see the workflow's. */
async function commandsFor(step: PlannedStep, facts: Facts): Promise<Commands> {
  const { command, healthCheck, definition } = step;
  const inner = definition
    ? {
      hostname: facts.hostname,
      params: withParams(definition, await renderParams(step.params, facts)),
    }
    : facts;
  const check = healthCheck ?? definition?.healthCheck;
  return {
    command: command === undefined ? "(reboot)" : await renderCommand(command, inner),
    healthCheck: check && await renderCommand(check, healthCheck ? facts : inner),
  };
}

function conditionOf({ when }: PlannedStep): (facts: Facts) => boolean {
  const expression = when === undefined ? undefined : parseWhen(when);
  return (facts) => {
    try {
      return !expression || holds(expression, (path) => valueAt(facts, path) as Value | undefined);
    } catch (cause) {
      throw new Error(`"when": ${describeError(cause)}`, { cause });
    }
  };
}

/** What templates and conditions can see, for each host. A step's results are read when used. */
function factsOf(
  { tasks: { history } }: StepDeps,
  { plan, visits }: Situation,
  batch: Envoy[],
): (hostname: string) => Facts {
  const known = new Map<string, StepFacts>();
  const factsOfStep = (name: string): StepFacts => {
    if (known.has(name)) return known.get(name)!;
    const visit = visits.find((own) => own.name === name);
    const results = new Map<string, HostResult>();
    if (visit?.task_id) {
      const outputOf = history.outputs(visit.task_id);
      for (const target of history.targets(visit.task_id, { omitOutput: true })) {
        results.set(target.hostname, { ...target, output: () => outputOf(target.id) });
      }
    }
    return known.set(name, new StepFacts(name, visit?.status ?? "pending", results)).get(name)!;
  };
  const hostnames = batch.map(({ hostname }) => hostname);
  return (hostname) => {
    const steps = {};
    for (const { name } of plan.steps) {
      const get = (): object => factsOfStep(name).seenBy(hostname);
      Object.defineProperty(steps, name, { enumerable: true, get });
    }
    return { params: plan.params, hostname, batch: hostnames, steps };
  };
}
