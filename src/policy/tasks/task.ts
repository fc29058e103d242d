import { z } from "zod/v4";
import { batchSize, maxFailures, TASK_LIMITS } from "../../contract/tasks.ts";
import { parseDuration, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { anyMap, anyValue, flag, integer, nonEmptyText, section, text } from "../../lib/scalars.ts";
import type { ValueMap } from "../../lib/values.ts";
import { parseTarget } from "../target/parse.ts";
import type { Located } from "../tree/findings.ts";
import type { Rolling } from "./rolling.ts";
import type { Schedule } from "./schedule.ts";
import { checkCommand } from "./template_checks.ts";
import { commandTemplate, type Template } from "./templates.ts";

/** How a command is run. A task and a workflow's step say it in the same words. */
export interface Manner extends Rolling {
  target?: string;
  /** In seconds. */
  timeout?: number;
  nice?: number;
  healthCheck?: Template;
  force?: boolean;
}

/** What tasks and workflows have in common. */
export interface Definition {
  name: string;
  description: string;
  params: ValueMap;
  schedule?: Schedule;
}

export interface TaskDefinition extends Definition, Manner {
  command: Template;
}

const seconds = z.preprocess((value) => {
  const ms = typeof value === "string" ? parseDuration(value) : undefined;
  return ms === undefined ? value : Math.ceil(ms / SECOND);
}, integer(1, TASK_LIMITS.timeoutSecs));

export const ROLLING_KEYS = {
  target: nonEmptyText.optional(),
  batch_size: batchSize.optional(),
  max_failures: maxFailures.optional(),
};

export const MANNER_KEYS = {
  ...ROLLING_KEYS,
  timeout: seconds.optional(),
  nice: integer(0, TASK_LIMITS.nice).optional(),
  health_check: commandTemplate.optional(),
  force: flag.optional(),
};

export const DEFINITION_KEYS = {
  description: text.default(""),
  params: anyMap.default({}),
  schedule: anyValue.optional(),
};

const taskKeys = section({ command: commandTemplate, ...MANNER_KEYS, ...DEFINITION_KEYS });

export async function readTask(name: string, root: Located): Promise<TaskDefinition | undefined> {
  const keys = root.check(taskKeys, "a task");
  if (!keys) return undefined;
  const { command, params, force, target } = keys;
  const names = { params: Object.keys(params) };
  await checkCommand(root.at("command"), { names: { ...names, hostname: [] }, force });
  await checkCommand(root.at("health_check"), { names, force });
  if (keys.health_check !== undefined && keys.batch_size === undefined) {
    root.at("health_check").problem(
      '"health_check" runs between batches, so it needs a "batch_size"',
    );
  }
  if (keys.schedule !== undefined && target === undefined) {
    root.at("schedule").problem('a task with a "schedule" needs a "target"');
  }
  return { ...await readDefinition(name, root, keys), ...readManner(root, keys), command };
}

export function readManner(
  written: Located,
  keys: Partial<z.output<z.ZodObject<typeof MANNER_KEYS>>>,
): Manner {
  const { target, timeout, nice, force } = keys;
  try {
    if (target !== undefined) parseTarget(target);
  } catch (error) {
    written.at("target").problem(describeError(error));
  }
  const rolling = { batchSize: keys.batch_size, maxFailures: keys.max_failures };
  return { target, timeout, nice, force, ...rolling, healthCheck: keys.health_check };
}

export async function readDefinition(
  name: string,
  root: Located,
  { description, params, schedule }: z.output<z.ZodObject<typeof DEFINITION_KEYS>>,
): Promise<Definition> {
  for (const [key, value] of Object.entries(params)) {
    if (value !== null || schedule === undefined) continue;
    root.at("params", key).problem(
      `"${key}" needs a default, since a schedule gives no parameters`,
    );
  }
  if (schedule === undefined) return { name, description, params };
  const { readSchedule } = await import("./schedule.ts");
  return { name, description, params, schedule: readSchedule(root.at("schedule")) };
}
