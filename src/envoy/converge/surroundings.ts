/** What a provider may know of the plan around its own resource. */
import type { ResourceResult } from "../../contract/runs.ts";
import { scalarText } from "../../lib/values.ts";
import { holds } from "../../policy/condition/evaluate.ts";
import { parseResourceExpression } from "../../policy/instances.ts";
import { providerOf } from "../resources/mod.ts";
import type { Managed, Surroundings, Upcoming } from "../resources/provider.ts";
import type { Notifications } from "./notifications.ts";
import type { Plan, PlannedStep } from "./plan.ts";
import { succeeded } from "./report.ts";

interface Progress {
  plan: Plan;
  /** By id, of the steps that have been taken. */
  results: ReadonlyMap<string, ResourceResult>;
  notifications: Notifications;
}

export class StepSurroundings implements Surroundings {
  constructor(private readonly step: PlannedStep, private readonly progress: Progress) {}

  get id(): string {
    return this.step.id;
  }

  async holds(condition: string): Promise<boolean> {
    const renderer = await this.step.scope.renderer();
    return holds(parseResourceExpression(condition).expression, (path) => renderer.lookup(path));
  }

  async managedByOthers(): Promise<Managed> {
    const { plan } = this.progress;
    const paths = new Map<string, string[]>();
    const types = new Map(plan.steps.map(({ id, resource }) => [id, resource.type]));
    for (const [path, ids] of plan.watched) {
      const others = ids.filter((id) => id !== this.step.id);
      if (others.length > 0) paths.set(path, others.map((id) => types.get(id)!));
    }
    const unknown: Managed["unknown"] = [];
    for (const { id, fault, resource } of plan.steps) {
      if (fault === undefined || !(await providerOf(resource.type)).watches) continue;
      unknown.push({ id, prefix: scalarText(resource.attributes.path)?.split("{")[0] ?? "" });
    }
    return { paths, unknown };
  }

  followsChange(): boolean {
    return this.progress.results.values().some(({ changed }) => changed);
  }

  *upcoming(): Generator<Upcoming> {
    const { plan, results, notifications } = this.progress;
    const at = plan.steps.indexOf(this.step);
    const cleared = new Set([this.step.id]);
    for (const [id, result] of results) if (succeeded(result)) cleared.add(id);
    /** Configcrates with a resource that has failed, or that must be taken first. */
    const waiting = new Set<string>();
    for (const [index, step] of plan.steps.entries()) {
      const { id, configcrate, resource, notifiers } = step;
      if (index > at && step.fault === undefined) {
        const ready = !waiting.has(configcrate.name) &&
          [...resource.depends_on, ...notifiers].every((other) => cleared.has(other));
        if (step.idle !== undefined) {
          if (ready) cleared.add(id);
        } else {
          yield {
            type: resource.type,
            attributes: step.attributes,
            paths: step.provider.watches?.(step.attributes) ?? [],
            ready,
            join(): () => void {
              cleared.add(id);
              const added = notifications.owe(resource.notify);
              return () => notifications.settle(added);
            },
            pass: () => void cleared.add(id),
          };
        }
      }
      if (!cleared.has(id)) waiting.add(configcrate.name);
    }
  }
}
