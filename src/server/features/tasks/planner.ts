import { DEFAULT_TIMEOUT_SECS, type DispatchRequest } from "../../../contract/tasks.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { renderCommand, type Template, textOf, usesHost } from "../../../policy/tasks/templates.ts";
import { withParams } from "../../../policy/tasks/params.ts";
import { serverGuardrail } from "../../../policy/tasks/guardrails.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Catalog } from "../definitions/mod.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { commandsOf, type NewRun, type Plan } from "./run.ts";

interface Deps {
  db: Database;
  targets: Targets;
  catalog: Catalog;
  settings: Pick<Settings, "task">;
}

/** Turns a request into a run, or refuses it. Nothing starts here. */
export class Planner {
  constructor(private readonly deps: Deps) {}

  /** `among` stands in for the request's target. */
  async plan(request: DispatchRequest, actor: Actor, among?: Envoy[]): Promise<NewRun> {
    this.#checkShape(request);
    const { taskName: name, operator } = request;
    const task = name === undefined ? undefined : await this.deps.catalog.task(name);
    const target = request.target ?? task?.target;
    if (target === undefined) throw invalid('"target" is required');

    const params = task && withParams(task, request.params);
    const render = (text: Template | undefined, hostname?: string): Promise<string> | undefined =>
      text === undefined ? undefined : renderCommand(text, { params, hostname });
    const eachHost = task !== undefined && usesHost(task.command);
    const plan: Plan = {
      action: "run",
      command: eachHost ? textOf(task.command) : request.command ?? (await render(task?.command))!,
      rendered: task !== undefined,
      target,
      operator,
      timeoutSecs: request.timeout ?? task?.timeout ?? DEFAULT_TIMEOUT_SECS,
      nice: request.nice ?? task?.nice ?? 0,
      batchSize: request.batchSize ?? task?.batchSize,
      maxFailures: request.maxFailures ?? task?.maxFailures,
      healthCheck: request.healthCheck ?? await render(task?.healthCheck),
      forced: request.force || (task?.force ?? false),
      request,
    };
    const run: NewRun = { kind: "task", name, plan, targets: [] };
    if (!eachHost) await this.guard(commandsOf(run), { ...plan, actor });
    if (plan.healthCheck !== undefined && plan.batchSize === undefined) {
      throw invalid('"healthCheck" runs between batches, so it needs a "batchSize"');
    }

    const pause = slicer();
    for (const envoy of among ?? await this.deps.targets.require(target)) {
      const command = eachHost ? await render(task.command, envoy.hostname) : undefined;
      run.targets.push({ envoy, command });
      await pause();
    }
    if (eachHost) await this.guard(commandsOf(run), { ...plan, actor });
    return run;
  }

  /** Throws, and audits, if the guardrail stops one of these commands. */
  async guard(
    commands: string[],
    { target, operator, actor }: { target: string; operator: string; actor: Actor },
  ): Promise<void> {
    const pause = slicer();
    for (const command of new Set(commands)) {
      const danger = serverGuardrail(command);
      await pause();
      if (!danger) continue;
      const { reason, pattern, catastrophic } = danger;
      const payload = { command, target, operator, reason, pattern };
      const summary = `${clip(command, 200)} on ${clip(target, 200)}: ${reason}`;
      this.deps.db.write((tx) => tx.audit(actor, "task.blocked", summary, payload));
      throw new MusterError("invalid", `the command was blocked, because ${reason}`, {
        hint: catastrophic
          ? "Envoys refuse it too, even with force."
          : "If you mean it, use force.",
        fields: { blocked: true, reason, pattern },
      });
    }
  }

  #checkShape({ command, taskName, params = {}, healthCheck }: DispatchRequest): void {
    if ((command === undefined) === (taskName === undefined)) {
      throw invalid(`give "command" or "taskName"${command === undefined ? "" : ", not both"}`);
    }
    if (command !== undefined && Object.keys(params).length > 0) {
      throw invalid('"params" are for a "taskName": a "command" is never a template');
    }
    if (this.deps.settings.task.require_definition && (command ?? healthCheck) !== undefined) {
      const field = command === undefined ? "healthCheck" : "command";
      throw invalid(
        `"${field}" is refused, because this server has task.require_definition`,
        'Publish it in a task definition, and give that as "taskName".',
      );
    }
  }
}

function invalid(message: string, hint?: string): MusterError {
  return new MusterError("invalid", message, { hint });
}
