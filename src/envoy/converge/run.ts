import type { ResourceResult } from "../../contract/runs.ts";
import { Patience, slicer } from "../../lib/timers.ts";
import { wasIdle } from "../../policy/instances.ts";
import type { Content } from "../../policy/policy.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import { Folders } from "../resources/fs/folders.ts";
import { type Change, FailureWithOutput, type Host } from "../resources/provider.ts";
import { explainFailure } from "./failure.ts";
import type { Notifications } from "./notifications.ts";
import type { Plan, PlannedStep } from "./plan.ts";
import { succeeded } from "./report.ts";
import { StepSurroundings } from "./surroundings.ts";

export interface RunOptions {
  /** Check, and change nothing. */
  dryRun?: boolean;
  notifications: Notifications;
  content(file: Content): TreeFile;
  facilities?: Host["facilities"];
  /** Ends a command that is running. */
  signal: AbortSignal;
  /**
   * Makes it a repair: only these resources are checked, with those that they notify or release.
   * The others stand as they did in `previous`.
   */
  repair?: ReadonlySet<string>;
  /** The results of the last run under this policy, by id. */
  previous?: ReadonlyMap<string, ResourceResult>;
  /** Gives the resources whose paths were touched lately, to repair them while a slow one works. */
  touchedMeanwhile?(): ReadonlySet<string>;
  /** Why a resource is to be left alone, if it is. That skips nothing else. */
  withhold?(step: PlannedStep): string | undefined;
  /** Takes out of a result whatever must not be reported. */
  redact?(result: ResourceResult, step: PlannedStep): ResourceResult;
  /** Called before each change. If it gives false, the run is abandoned. */
  mayChange?(): boolean;
  /** Called after each change. */
  changed?(result: ResourceResult): void;
}

/** How long a resource may work before others are repaired beside it. */
const PATIENCE_MS = 200;

type Outcome = Omit<ResourceResult, "configcrate" | "name" | "type" | "changed" | "duration_ms">;

/** Runs a plan. Gives a result for every resource, or `undefined` if the run was abandoned. */
export async function runPlan(
  plan: Plan,
  options: RunOptions,
): Promise<ResourceResult[] | undefined> {
  await using cleanup = new AsyncDisposableStack();
  const run = new Run(plan, cleanup, options);
  const patience = cleanup.use(new Patience(PATIENCE_MS));
  const pause = slicer();
  const results: ResourceResult[] = [];
  for (const step of plan.steps) {
    const taking = run.take(step);
    while (options.touchedMeanwhile && !await patience.outlasts(taking)) {
      await run.repairBeside(step, options.touchedMeanwhile());
    }
    const result = await taking;
    if (!result || options.signal.aborted) return undefined;
    results.push(result);
    await pause();
  }
  return results;
}

class Run {
  /** The resource whose failure stopped each configcrate. */
  readonly #stoppedCrates = new Map<string, string>();
  /** The failure behind each resource that failed or was skipped. */
  readonly #blocked = new Map<string, string>();
  readonly #notifiedNow = new Set<string>();
  readonly #results = new Map<string, ResourceResult>();
  readonly #folders: Folders;
  #touchedHost = false;

  constructor(
    private readonly plan: Plan,
    private readonly cleanup: AsyncDisposableStack,
    private readonly options: RunOptions,
  ) {
    this.#folders = cleanup.use(new Folders());
  }

  async take(step: PlannedStep): Promise<ResourceResult | undefined> {
    const { id, configcrate, resource } = step;
    const started = performance.now();
    const blocker = this.#stoppedCrates.get(configcrate.name) ??
      resource.depends_on.map((other) => this.#blocked.get(other)).find(Boolean);
    const outcome: Outcome | undefined = blocker
      ? { action: "skipped", summary: `because ${blocker} failed` }
      : this.#carriedOver(id) ?? await this.#converge(step);
    if (!outcome) return undefined;

    if (blocker) this.#blocked.set(id, blocker);
    else if (outcome.action === "failed" && !resource.continue_on_error) {
      this.#blocked.set(id, id);
      this.#stoppedCrates.set(configcrate.name, id);
    }
    const whole: ResourceResult = {
      configcrate: configcrate.name,
      name: resource.name,
      type: resource.type,
      changed: !["noop", "failed", "skipped"].includes(outcome.action),
      ...outcome,
      ...resource.sensitive && { diff: undefined, output: undefined },
      duration_ms: Math.round(performance.now() - started),
    };
    const result = this.options.redact?.(whole, step) ?? whole;
    this.#results.set(id, result);
    if (result.changed) this.options.changed?.(result);
    return result;
  }

  /**
   * Repairs touched resources that were right when last seen, while `busy` is at work. What they
   * notify stays owed. One that notifies `busy` waits, or that notification would count as done.
   */
  async repairBeside(busy: PlannedStep, touched: ReadonlySet<string>): Promise<void> {
    if (touched.size === 0) return;
    await using cleanup = new AsyncDisposableStack();
    const aside = new Run(this.plan, cleanup, { ...this.options, repair: undefined });
    for (const step of this.plan.steps) {
      const { id } = step;
      if (!touched.has(id) || step === busy || busy.notifiers.includes(id)) continue;
      const last = this.#results.get(id) ?? this.options.previous?.get(id);
      if (last && succeeded(last) && !this.options.notifications.has(id)) await aside.take(step);
    }
  }

  #carriedOver(id: string): Outcome | undefined {
    const { repair, previous, notifications } = this.options;
    const last = previous?.get(id);
    if (!repair || !last || repair.has(id) || this.#notifiedNow.has(id)) return undefined;
    const { action, error, output } = last;
    if (action === "failed") return { action, error, output };
    if (action === "skipped" || notifications.has(id)) return undefined;
    return { action: "noop", ...wasIdle(last) && { summary: last.summary } };
  }

  async #converge(step: PlannedStep): Promise<Outcome | undefined> {
    if (step.fault !== undefined) return { action: "failed", error: step.fault };
    const { notifications, dryRun, mayChange } = this.options;
    if (step.idle !== undefined) {
      notifications.settle([step.id]);
      return { action: "noop", summary: step.idle };
    }
    const withheld = this.options.withhold?.(step);
    if (withheld !== undefined) return { action: "skipped", summary: withheld };
    const owed = notifications.has(step.id);
    const heldBy = owed ? this.#failureAmong(step.notifiers) : undefined;
    try {
      const change = await step.provider.check(step.attributes, this.#host(step, owed && !heldBy));
      let outcome: Outcome = { action: "noop" };
      if (change) {
        if (!dryRun && mayChange?.() === false) return undefined;
        const { action, summary, diff } = change;
        outcome = { action, summary, diff, output: await this.#apply(step, change) };
      }
      if (heldBy) outcome.summary ??= `a notification is held, because ${heldBy} failed`;
      else if (owed) notifications.settle([step.id]);
      return outcome;
    } catch (error) {
      return {
        action: "failed",
        error: explainFailure(error, step.resource, this.#folders),
        output: error instanceof FailureWithOutput ? error.output || undefined : undefined,
      };
    } finally {
      if (this.#touchedHost) this.#folders.forget();
      this.#touchedHost = false;
    }
  }

  /** What the change owes is written down first, so that a crash right after it loses nothing. */
  async #apply({ resource }: PlannedStep, change: Change): Promise<string | undefined> {
    const { notifications, dryRun } = this.options;
    const added = notifications.owe(resource.notify);
    try {
      this.#touchedHost = !dryRun;
      const output = dryRun ? undefined : await change.apply();
      for (const id of resource.notify) this.#notifiedNow.add(id);
      return output || undefined;
    } catch (error) {
      // A command that was ended from outside may have done its work, so its debt stands.
      if (!this.options.signal.aborted) notifications.settle(added);
      throw error;
    }
  }

  /** A service must not be restarted into a configuration that is only half there. */
  #failureAmong(notifiers: readonly string[]): string | undefined {
    return notifiers
      .map((id) => this.#blocked.get(id) ?? this.#stoppedCrates.get(id.slice(0, id.indexOf("/"))))
      .find(Boolean);
  }

  #host(step: PlannedStep, notified: boolean): Host {
    const { scope } = step;
    const { content, signal, notifications, facilities = {} } = this.options;
    return {
      folders: this.#folders,
      cleanup: this.cleanup,
      notified,
      signal,
      facilities,
      around: new StepSurroundings(step, {
        plan: this.plan,
        results: this.#results,
        notifications,
      }),
      template: (name) => scope.template(name),
      source: (name) => {
        const file = this.plan.policy.files[name];
        if (!file) throw new Error(`the policy carries no file "${name}"`);
        return content(file);
      },
    };
  }
}
