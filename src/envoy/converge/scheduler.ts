import type { Directives } from "../../contract/envoys.ts";
import type { Clock } from "../../lib/clock.ts";
import { SECOND } from "../../lib/duration.ts";
import type { Log } from "../../lib/log.ts";
import { Bell, jitter, sleep } from "../../lib/timers.ts";
import type { Hold } from "../state/holds.ts";
import type { Drift } from "./converger.ts";
import { RepairPace, SETTLE_MS } from "./repair_pace.ts";
import { Watcher } from "./watcher.ts";

interface Deps {
  /** Runs the policy, or part of it. Gives the ids of the resources that it changed. */
  converge(trigger: string, drift: Drift): Promise<ReadonlySet<string>>;
  /** The paths to watch, as of the last run. */
  watched(): ReadonlyMap<string, readonly string[]>;
  hold(): Hold | undefined;
  timings(): Pick<Directives, "convergeMs" | "jitterPercent">;
  clock: Clock;
  log: Log;
}

const AFTER_ERROR_MS = 5 * SECOND;

/** Decides when to converge: on request, on a touched file, and at an interval. */
export class Scheduler {
  /** Whether a run is under way. */
  busy = false;
  readonly #bell = new Bell();
  #trigger: string | undefined = "start";
  #waiters: (() => void)[] = [];
  readonly #touched = new Set<string>();
  /** Those touched since the run in progress last asked. */
  #touchedMeanwhile = new Set<string>();
  #lastFullRun = -Infinity;
  /** Where in the jitter's range this interval falls. */
  #luck = Math.random();
  readonly #pace = new RepairPace();

  constructor(private readonly deps: Deps) {}

  /** Asks for a whole run. Resolves when one that began later has ended, or a hold prevents it. */
  request(trigger: string): Promise<void> {
    this.#trigger ??= trigger;
    this.#bell.ring();
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  /** Call when a hold or the timings may have changed. */
  reconsider(): void {
    this.#bell.ring();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { log } = this.deps;
    using watcher = new Watcher((ids) => {
      for (const id of ids) {
        this.#touched.add(id);
        this.#touchedMeanwhile.add(id);
      }
      this.#bell.ring();
    }, log);
    let heldFor: string | undefined;
    while (!signal.aborted) {
      try {
        const hold = this.deps.hold();
        if (hold && hold.message !== heldFor) log.info("changing nothing", { why: hold.message });
        heldFor = hold?.message;
        if (hold) await this.#waitOut(hold, signal);
        else if (await this.#takeTurn(signal)) await watcher.follow(this.deps.watched());
      } catch (error) {
        log.error("a run could not be completed", { error });
        await watcher.follow(this.deps.watched());
        await this.#bell.wait(AFTER_ERROR_MS, signal);
      }
    }
  }

  #waitOut({ until }: Hold, signal: AbortSignal): Promise<void> {
    this.#trigger ??= "resume";
    for (const resolve of this.#waiters.splice(0)) resolve();
    return this.#bell.wait(until === undefined ? Infinity : until - this.deps.clock(), signal);
  }

  /** Does what is due, or waits until something may be. Says whether it did anything. */
  async #takeTurn(signal: AbortSignal): Promise<boolean> {
    const { convergeMs, jitterPercent } = this.deps.timings();
    const dueIn = this.#lastFullRun + jitter(convergeMs, jitterPercent, () => this.#luck) -
      performance.now();
    const repairIn = [...this.#touched]
      .reduce(
        (soonest, id) => Math.min(soonest, this.#pace.waitFor(id, performance.now())),
        Infinity,
      );
    if (this.#trigger || dueIn <= 0) await this.#wholeRun(this.#trigger ?? "interval");
    else if (repairIn === 0) await this.#repair(signal);
    else {
      await this.#bell.wait(Math.min(dueIn, repairIn), signal);
      return false;
    }
    return true;
  }

  async #wholeRun(trigger: string): Promise<void> {
    const waiters = this.#waiters.splice(0);
    this.#trigger = undefined;
    this.#touched.clear();
    try {
      await this.#converge(trigger);
    } finally {
      [this.#lastFullRun, this.#luck] = [performance.now(), Math.random()];
      for (const resolve of waiters) resolve();
    }
  }

  async #repair(signal: AbortSignal): Promise<void> {
    await sleep(SETTLE_MS, signal);
    // A new policy that came meanwhile is run whole.
    if (this.#trigger || signal.aborted) return;
    const checked = this.#ready(this.#touched);
    for (const id of checked) this.#touched.delete(id);
    const changed = await this.#converge("drift", checked);
    const longestMs = this.deps.timings().convergeMs;
    this.#pace.note({ checked, changed }, { now: performance.now(), longestMs });
  }

  #converge(trigger: string, only?: ReadonlySet<string>): Promise<ReadonlySet<string>> {
    this.#touchedMeanwhile = new Set();
    const meanwhile = (): ReadonlySet<string> => {
      const touched = this.#touchedMeanwhile;
      this.#touchedMeanwhile = new Set();
      return this.#ready(touched);
    };
    this.busy = true;
    return this.deps.converge(trigger, { only, meanwhile }).finally(() => this.busy = false);
  }

  #ready(ids: ReadonlySet<string>): Set<string> {
    const now = performance.now();
    return new Set([...ids].filter((id) => this.#pace.waitFor(id, now) === 0));
  }
}
