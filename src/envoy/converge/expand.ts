import { slicer } from "../../lib/timers.ts";
import { type Instance, instancesOf } from "../../policy/instances.ts";
import { orderSteps, type Step } from "../../policy/order.ts";
import { bareId, type Policy, resourceId } from "../../policy/policy.ts";
import { CrateScope, type HostFacts } from "../../policy/render.ts";

/** A step for one instance of a resource. Every id in it is that of another such step. */
export type ExpandedStep = Step & Omit<Instance, "name">;

/** A policy's resources in the order that they run, with `when` and `for_each` worked out. */
export async function expandPolicy(policy: Policy, facts: HostFacts): Promise<ExpandedStep[]> {
  const { steps, cycle } = orderSteps(policy.configcrates);
  if (cycle) throw new Error(`resources wait for each other: ${cycle.join(" → ")}`);
  const scopes = new Map(
    policy.configcrates.map((crate) => [crate, new CrateScope(policy, crate, facts)]),
  );
  const pause = slicer();
  const byResource = new Map<string, ExpandedStep[]>();
  for (const { id, configcrate, resource } of steps) {
    const instances = await instancesOf(resource, scopes.get(configcrate)!);
    byResource.set(
      id,
      instances.map(({ name, ...instance }) => ({
        ...instance,
        id: resourceId(configcrate.name, name),
        configcrate,
        resource: { ...resource, name },
        notifiers: [],
      })),
    );
    await pause();
  }

  const expanded = [...byResource.values()].flat();
  for (const step of expanded) {
    const { resource } = step;
    const targets = (references: string[]): ExpandedStep[] =>
      references.flatMap((reference) => {
        const all = byResource.get(bareId(reference)) ?? [];
        if (reference === bareId(reference)) return all;
        // A resource that made no instances here stands in for any of them.
        const named = all.filter(({ id }) => id === reference || id === bareId(reference));
        if (named.length === 0 && step.idle === undefined) {
          step.fault ??= `there is no ${reference} on this host`;
        }
        return named;
      });
    const notified = [...new Set(targets(resource.notify))];
    for (const { notifiers } of notified) notifiers.push(step.id);
    resource.notify = notified.map(({ id }) => id);
    resource.depends_on = targets(resource.depends_on).map(({ id }) => id);
    await pause();
  }
  return expanded;
}
