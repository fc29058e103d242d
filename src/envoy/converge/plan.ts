import { isDeepStrictEqual } from "node:util";
import { describeError } from "../../lib/errors.ts";
import { slicer } from "../../lib/timers.ts";
import { valueAt } from "../../lib/values.ts";
import type { Policy, Resource } from "../../policy/policy.ts";
import { Removals } from "../../policy/removals.ts";
import type { CrateScope, HostFacts } from "../../policy/render.ts";
import { claimName } from "../../policy/resources/resource_type.ts";
import { providerOf } from "../resources/mod.ts";
import type { Provider } from "../resources/provider.ts";
import { type ExpandedStep, expandPolicy } from "./expand.ts";

/** A resource, rendered for this host. One that could not be has a `fault`, and fails in its turn. */
export type PlannedStep =
  & ExpandedStep
  & (
    | { provider: Provider; attributes: unknown; fault?: undefined; idle?: undefined }
    | { fault: string; idle?: undefined }
    | { fault?: undefined; idle: string }
  );

/** A step that has something to check. */
export type ActiveStep = Extract<PlannedStep, { provider: Provider }>;

/** A policy made ready to run. It holds for as long as the policy and the host's facts do. */
export interface Plan {
  policy: Policy;
  steps: PlannedStep[];
  /** The ids of the resources that care about each path. */
  watched: Map<string, string[]>;
}

export async function planPolicy(policy: Policy, facts: HostFacts): Promise<Plan> {
  const plan: Plan = { policy, steps: [], watched: new Map() };
  const claims = new Claims();
  const pause = slicer();
  for (const { fault, idle, ...step } of await expandPolicy(policy, facts)) {
    const { scope } = step;
    if (fault !== undefined || idle !== undefined) {
      plan.steps.push(fault === undefined ? { ...step, idle: idle! } : { ...step, fault });
      continue;
    }
    try {
      const provider = await providerFor(step.resource);
      const attributes = await scope.attributes(step.resource, provider.type);
      await claims.add({ id: step.id, scope, provider, attributes });
      for (const path of provider.watches?.(attributes) ?? []) {
        plan.watched.set(path, [...plan.watched.get(path) ?? [], step.id]);
      }
      plan.steps.push({ ...step, provider, attributes });
    } catch (error) {
      plan.steps.push({ ...step, fault: describeError(error) });
    }
    await pause();
  }
  return plan;
}

/** The same plan, with other providers in place of its own. */
export function withProviders(plan: Plan, replace: (step: ActiveStep) => Provider): Plan {
  const steps = plan.steps.map((step) =>
    isActive(step) ? { ...step, provider: replace(step) } : step
  );
  return { ...plan, steps };
}

export function isActive(step: PlannedStep): step is ActiveStep {
  return step.fault === undefined && step.idle === undefined;
}

/** The paths that a step cares about. */
export function pathsOf(step: PlannedStep): string[] {
  return isActive(step) ? step.provider.watches?.(step.attributes) ?? [] : [];
}

async function providerFor({ type, user }: Resource): Promise<Provider> {
  const provider = await providerOf(type);
  return user === undefined
    ? provider
    : (await import("../users/as_user.ts")).asUser(provider, user);
}

interface Claimant {
  id: string;
  scope: CrateScope;
  provider: Provider;
  attributes: unknown;
}

/** Two resources that want one path differently would undo each other for ever. The first wins. */
class Claims {
  readonly #byPath = new Map<unknown, Claimant>();
  readonly #removals = new Removals();

  async add(claimant: Claimant): Promise<void> {
    const key = claimant.provider.type.claims;
    if (key === undefined) return;
    const path = claimName(claimant.provider.type, String(valueAt(claimant.attributes, [key])));
    const absent = valueAt(claimant.attributes, ["state"]) === "absent";
    const conflict = this.#removals.add({ id: claimant.id, path, absent });
    if (conflict) throw new Error(conflict);
    const first = this.#byPath.get(path);
    if (!first) this.#byPath.set(path, claimant);
    else if (!isDeepStrictEqual(await wishOf(first), await wishOf(claimant))) {
      throw new Error(`${first.id} already claims ${path} differently`);
    }
  }
}

async function wishOf({ provider: { type }, attributes, scope }: Claimant): Promise<unknown[]> {
  const templates = Object.entries(type.assets ?? {})
    .filter(([, folder]) => folder === "templates")
    .map(([key]) => valueAt(attributes, [key]))
    .filter((name) => typeof name === "string");
  return [type.name, attributes, await Promise.all(templates.map((name) => scope.template(name)))];
}
