import { bareId, type Configcrate, type Resource, resourceId } from "./policy.ts";

/** A resource in its place in a run. */
export interface Step {
  id: string;
  configcrate: Configcrate;
  resource: Resource;
  /** The ids of the resources that notify this one. */
  notifiers: string[];
}

export interface Order {
  steps: Step[];
  /** Resources that wait for each other, each for the next. Such ones are left out of `steps`. */
  cycle?: string[];
}

/**
 * Puts resources in written order, except that each waits for what it depends on and for what
 * notifies it. One that must wait moves later; nothing moves earlier than its own predecessors.
 * References to resources that are not among the configcrates are ignored, and one to an
 * instance counts as one to its whole resource.
 */
export function orderSteps(configcrates: readonly Configcrate[]): Order {
  const written = configcrates.flatMap((configcrate) =>
    configcrate.resources.map((resource): Step => (
      { id: resourceId(configcrate.name, resource.name), configcrate, resource, notifiers: [] }
    ))
  );
  const byId = new Map(written.map((step) => [step.id, step]));
  for (const { id, resource } of written) {
    for (const target of resource.notify) byId.get(bareId(target))?.notifiers.push(id);
  }

  const placed = new Map<string, Step>();
  const waitsFor = ({ resource, notifiers }: Step): string | undefined =>
    [...resource.depends_on.map(bareId), ...notifiers].find((id) =>
      byId.has(id) && !placed.has(id)
    );
  const waiting: Step[] = [];
  for (const step of written) {
    waiting.push(step);
    // Placing this step may release earlier ones, and those may release others.
    let ready = waitsFor(step) ? -1 : waiting.length - 1;
    while (ready >= 0) {
      const [next] = waiting.splice(ready, 1);
      placed.set(next!.id, next!);
      ready = waiting.findIndex((other) => !waitsFor(other));
    }
  }

  const steps = [...placed.values()];
  if (!waiting[0]) return { steps };
  const trail: string[] = [];
  let id = waiting[0].id;
  for (; !trail.includes(id); id = waitsFor(byId.get(id)!)!) trail.push(id);
  return { steps, cycle: trail.slice(trail.indexOf(id)) };
}
