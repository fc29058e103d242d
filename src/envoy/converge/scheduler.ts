import type { Directives } from "../../contract/envoys.ts";
import type { Clock } from "../../lib/clock.ts";
import { SECOND } from "../../lib/duration.ts";
import type { Log } from "../../lib/log.ts";
import { Bell, jitter, sleep } from "../../lib/timers.ts";
import type { Hold } from "../state/holds.ts";
import { Watcher } from "./watcher.ts";

interface Deps {
  /** Runs the policy, or only the `touched` resources. Says whether that was a run at all. */
  converge(trigger: string, touched?: ReadonlySet<string>): Promise<boolean>;
  /** The paths to watch, as of the last run. */
  watched(): ReadonlyMap<string, readonly string[]>;
  hold(): Hold | undefined;
  timings(): Pick<Directives, "convergeMs" | "jitterPercent">;
  clock: Clock;
  log: Log;
}

/** An editor saves in several steps. This lets it finish. */
const SETTLE_MS = 20;
/** Against a program that keeps undoing our work: after a burst, this long between repairs. */
const REPAIR_SPACING_MS = 500;
const REPAIR_BURST = 60;
const AFTER_ERROR_MS = 5 * SECOND;

/** Decides when to converge: on request, on a touched file, and at an interval. */
export class Scheduler {
  readonly #bell = new Bell();
  #trigger: string | undefined = "start";
  #waiters: (() => void)[] = [];
  #touched = new Set<string>();
  #lastFullRun = -Infinity;
  /** Where in the jitter's range this interval falls. */
  #luck = Math.random();
  #repairDebtUntil = 0;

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
      for (const id of ids) this.#touched.add(id);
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
    if (this.#trigger || dueIn <= 0) await this.#wholeRun(this.#trigger ?? "interval");
    else if (this.#touched.size > 0) await this.#repair(signal);
    else {
      await this.#bell.wait(dueIn, signal);
      return false;
    }
    return true;
  }

  async #wholeRun(trigger: string): Promise<void> {
    const waiters = this.#waiters.splice(0);
    this.#trigger = undefined;
    this.#touched.clear();
    try {
      await this.deps.converge(trigger);
    } finally {
      [this.#lastFullRun, this.#luck] = [performance.now(), Math.random()];
      for (const resolve of waiters) resolve();
    }
  }

  async #repair(signal: AbortSignal): Promise<void> {
    const overdrawn = this.#repairDebtUntil - performance.now() - REPAIR_BURST * REPAIR_SPACING_MS;
    await sleep(Math.max(SETTLE_MS, overdrawn), signal);
    // A new policy that came meanwhile is run whole.
    if (this.#trigger || signal.aborted) return;
    const touched = this.#touched;
    this.#touched = new Set();
    if (await this.deps.converge("drift", touched)) {
      this.#repairDebtUntil = Math.max(this.#repairDebtUntil, performance.now()) +
        REPAIR_SPACING_MS;
    }
  }
}
