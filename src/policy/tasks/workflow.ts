import { anyValue, integer, listOf, section } from "../../lib/scalars.ts";
import type { Located } from "../tree/findings.ts";
import type { Rolling } from "./rolling.ts";
import { END, readStep, type Step, type TaskNames } from "./step.ts";
import {
  type Definition,
  DEFINITION_KEYS,
  readDefinition,
  readManner,
  ROLLING_KEYS,
} from "./task.ts";

export interface WorkflowDefinition extends Definition, Rolling {
  target?: string;
  /** How often one step may be reached in one batch. */
  maxLoops: number;
  steps: Step[];
}

const MOST_STEPS = 200;

const workflowKeys = section({
  steps: listOf(anyValue)
    .refine((steps) => steps.length > 0, "must not be empty")
    .refine((steps) => steps.length <= MOST_STEPS, `may have at most ${MOST_STEPS} steps`),
  ...ROLLING_KEYS,
  max_loops: integer(1, 1000).default(10),
  ...DEFINITION_KEYS,
});

export async function readWorkflow(
  name: string,
  root: Located,
  tasks: TaskNames,
): Promise<WorkflowDefinition | undefined> {
  const keys = root.check(workflowKeys, "a workflow");
  if (!keys) return undefined;
  const written = root.at("steps").items();
  const stepNames = written.map((step) => String(step.at("name").value));
  const names = { params: Object.keys(keys.params), hostname: [], batch: [], steps: stepNames };
  const steps: Step[] = [];
  for (const [index, item] of written.entries()) {
    const step = await readStep(item, { names, tasks });
    if (!step) continue;
    steps.push(step);
    if (stepNames.indexOf(step.name) < index) {
      item.at("name").problem(`duplicate step name "${step.name}"`);
    }
    const taskHasNone = step.task === undefined || tasks.get(step.task)?.target === undefined;
    if (root.at("target").value === undefined && step.target === undefined && taskHasNone) {
      item.problem(`step "${step.name}" needs a "target", since the workflow has none`);
    }
  }
  if (keys.batch_size !== undefined && keys.target === undefined) {
    root.at("batch_size").problem('"batch_size" needs the workflow to have a "target"');
  }
  if (steps.length === written.length) {
    const reached = reachable(steps);
    written.forEach((item, index) => reached.has(index) || item.warn("no step leads to this one"));
  }
  const { target, batchSize, maxFailures } = readManner(root, keys);
  const own = { target, batchSize, maxFailures, maxLoops: keys.max_loops, steps };
  return { ...await readDefinition(name, root, keys), ...own };
}

/** Where a step leads: to another's index, to the end of the batch, or to failing the workflow. */
export function stepAfter(
  steps: readonly Step[],
  index: number,
  outcome: "complete" | "failed" | "skipped",
): number | "end" | "fail" {
  const { onSuccess, onFailure } = steps[index]!;
  const named = { complete: onSuccess, failed: onFailure, skipped: undefined }[outcome];
  if (named === END) return "end";
  if (named !== undefined) return steps.findIndex(({ name }) => name === named);
  if (outcome === "failed") return "fail";
  return index + 1 < steps.length ? index + 1 : "end";
}

function reachable(steps: Step[]): Set<number> {
  const reached = new Set([0]);
  for (const index of reached) {
    const skips = steps[index]!.when === undefined ? [] : ["skipped" as const];
    for (const outcome of ["complete", "failed", ...skips] as const) {
      const next = stepAfter(steps, index, outcome);
      if (typeof next === "number" && next >= 0) reached.add(next);
    }
  }
  return reached;
}
