import { z } from "zod/v4";
import { describeError } from "../../lib/errors.ts";
import { anyMap, asText, flag, nonEmptyText, section } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { stringsIn, type ValueMap } from "../../lib/values.ts";
import { namesIn } from "../condition/names.ts";
import { type Expression, parseExpression } from "../condition/parse.ts";
import type { Located } from "../tree/findings.ts";
import { paramsFault } from "./params.ts";
import { type Manner, MANNER_KEYS, readManner, type TaskDefinition } from "./task.ts";
import { checkCommand, checkTemplate, nameFault, type Names } from "./template_checks.ts";
import { commandTemplate, type Template } from "./templates.ts";

/** It has one of `command`, `task` and `reboot`. */
export interface Step extends Manner {
  name: string;
  command?: Template;
  task?: string;
  /** For the task. Their text is rendered first. */
  params: ValueMap;
  reboot: boolean;
  when?: string;
  onSuccess?: string;
  onFailure?: string;
}

/** By name. A task whose file has a problem is there, as `undefined`. */
export type TaskNames = ReadonlyMap<string, TaskDefinition | undefined>;

/** What `on_success` and `on_failure` say to go no further. */
export const END = "end";

const stepKeys = section({
  name: asText(z.string().min(1).max(100).refine((name) => name !== END, `must not be "${END}"`)),
  command: commandTemplate.optional(),
  task: nonEmptyText.optional(),
  params: anyMap.default({}),
  reboot: flag.default(false),
  when: nonEmptyText.optional(),
  on_success: nonEmptyText.optional(),
  on_failure: nonEmptyText.optional(),
  ...MANNER_KEYS,
});

export function parseWhen(text: string): Expression {
  return parseExpression(text, ["steps", "params", "hostname", "batch"]).expression;
}

export async function readStep(
  item: Located,
  { names, tasks }: { names: Required<Names>; tasks: TaskNames },
): Promise<Step | undefined> {
  const keys = item.check(stepKeys, "a step");
  if (!keys) return undefined;
  const { name, command, task, params, reboot, when, force } = keys;
  const actions = [item.at("command").value, task, reboot || undefined];
  if (actions.filter((action) => (action ?? undefined) !== undefined).length !== 1) {
    item.problem(`step "${name}" must have exactly one of "command", "task" and "reboot: true"`);
  }
  await checkCommand(item.at("command"), { names, force });
  await checkCommand(item.at("health_check"), { names: { params: names.params }, force });

  const definition = task === undefined ? undefined : tasks.get(task);
  if (task !== undefined && !tasks.has(task)) {
    item.at("task").problem(`there is no task "${task}"${didYouMean(task, tasks.keys())}`);
  }
  const fault = definition && paramsFault(definition, Object.keys(params));
  if (fault) item.problem(fault);
  if (task === undefined && Object.keys(params).length > 0) {
    item.at("params").problem('"params" are for a step with a "task"');
  }
  for (const [, path] of stringsIn(params)) {
    await checkTemplate(item.at("params", ...path), { names, command: false });
  }
  if (keys.health_check !== undefined && (keys.batch_size ?? definition?.batchSize) === undefined) {
    item.at("health_check").problem('"health_check" needs the step to have a "batch_size"');
  }

  const places = [...names.steps, END];
  for (const key of ["on_success", "on_failure"] as const) {
    const next = keys[key];
    if (next === undefined || places.includes(next)) continue;
    item.at(key).problem(`there is no step "${next}"${didYouMean(next, places)}`);
  }
  if (when !== undefined) checkWhen(item.at("when"), when, names);
  const flow = { when, onSuccess: keys.on_success, onFailure: keys.on_failure };
  return { name, command, task, params, reboot, ...flow, ...readManner(item, keys) };
}

function checkWhen(written: Located, text: string, names: Names): void {
  try {
    const fault = namesIn(parseWhen(text)).map((path) => nameFault(path, names)).find(Boolean);
    if (fault) throw new Error(fault);
  } catch (error) {
    written.problem(`"when": ${describeError(error)}`);
  }
}
