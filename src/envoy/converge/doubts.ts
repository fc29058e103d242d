import { isDeepStrictEqual } from "node:util";
import { scalarText, valueAt } from "../../lib/values.ts";
import type { Provider } from "../resources/provider.ts";
import { explainFailure } from "./failure.ts";
import { type ActiveStep, isActive, type Plan, type PlannedStep, withProviders } from "./plan.ts";

interface Knowledge {
  /** The plan in force. */
  published: Plan | undefined;
  /** Some secret of the new plan has only a stand-in. */
  lacksSecrets: boolean;
}

const NEW_SECRET = "it may use a secret that this host is given only once the tree is published";
const NEW_COMMAND = "checking it would run a command that is not published";

/** Finds the checks of an unpublished plan that must not be made, or cannot be believed. */
export class Doubts {
  /** By id. */
  readonly reasons = new Map<string, string>();
  /** Some resource so far would change the host, or may. */
  #changing = false;

  constructor(private readonly knowledge: Knowledge) {}

  /** The plan with each doubtful step doing nothing, and noting why in {@link reasons}. */
  guard(plan: Plan): Plan {
    const steps = plan.steps.map((step): PlannedStep => {
      if (step.fault === undefined || !this.#lacksSecret(step)) return step;
      this.reasons.set(step.id, `${NEW_SECRET}. With a stand-in for that: ${step.fault}`);
      return { ...step, fault: undefined, idle: "" };
    });
    return withProviders({ ...plan, steps }, (step) => ({
      ...step.provider,
      check: this.#checker(step, plan),
    }));
  }

  #checker(step: ActiveStep, plan: Plan): Provider["check"] {
    const { id, provider, notifiers } = step;
    const doubt = (reason: string): undefined => {
      this.reasons.set(id, reason);
      this.#changing = true;
    };
    return async (attributes, host) => {
      if (!await this.#mayRun(step, plan)) return doubt(NEW_COMMAND);
      try {
        const change = await provider.check(attributes, host);
        if (change?.action !== "created" && this.#lacksSecret(step)) return doubt(NEW_SECRET);
        const unsure = provider.type.reactsToNotify &&
          notifiers.find((own) => this.reasons.has(own));
        if (!change && unsure) return doubt(`${unsure} may notify it`);
        this.#changing ||= change !== undefined;
        return change;
      } catch (error) {
        if (this.#lacksSecret(step)) return doubt(NEW_SECRET);
        if (!this.#changing || host.signal.aborted) throw error;
        const why = explainFailure(error, step.resource, host.folders);
        return doubt(`it would fail now, and the changes before it may mend that: ${why}`);
      }
    };
  }

  #lacksSecret({ resource }: PlannedStep): boolean {
    return this.knowledge.lacksSecrets && resource.sensitive;
  }

  /** Whether its check runs no command, or just what a published resource's check does. */
  async #mayRun(step: ActiveStep, plan: Plan): Promise<boolean> {
    const { runWhenChecked = [] } = step.provider.type;
    if (runWhenChecked.every((key) => valueAt(step.attributes, [key]) === undefined)) return true;
    const { published } = this.knowledge;
    const wanted = await checkOf(step, plan);
    for (const other of published?.steps.filter(isActive) ?? []) {
      if (other.resource.type !== step.resource.type) continue;
      if (isDeepStrictEqual(await checkOf(other, published!), wanted)) return true;
    }
    return false;
  }
}

/** All that bears on what a step's check runs: everything but the commands that only a run does. */
async function checkOf(step: ActiveStep, { policy }: Plan): Promise<unknown> {
  const { commands = [], runWhenChecked = [], assets = {} } = step.provider.type;
  const bearing: Record<string, unknown> = { ...step.attributes as object };
  for (const key of commands) if (!runWhenChecked.includes(key)) delete bearing[key];
  for (const [key, folder] of Object.entries(assets)) {
    const name = scalarText(bearing[key]);
    if (name === undefined) continue;
    bearing[key] = folder === "files"
      ? policy.files[name]
      : await step.scope.template(name).catch(() => Symbol("cannot be rendered"));
  }
  return [step.resource.user, bearing];
}
