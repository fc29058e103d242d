/** An editor saves in several steps. This lets it finish. */
export const SETTLE_MS = 20;
/** Against a program that keeps undoing our work: after a burst, this long between repairs. */
const SPACING_MS = 500;
const BURST = 60;
/** Echoes in a row that are put down to chance. */
const FREE_ECHOES = 2;

/**
 * Keeps repairs from running away. An echo is a repair that changed several resources and had
 * undone itself by the time that it ended, as when a service rewrites its configuration each time
 * that it is restarted for it. The wait doubles with each echo, for those resources alone.
 */
export class RepairPace {
  #debtUntil = 0;
  #echoes = 0;
  #echoing: ReadonlySet<string> = new Set();
  #echoUntil = 0;

  /** How long from `now` until a resource may be repaired. */
  waitFor(id: string, now: number): number {
    const spacing = this.#debtUntil - BURST * SPACING_MS;
    return Math.max(0, spacing - now, this.#echoing.has(id) ? this.#echoUntil - now : 0);
  }

  /** Notes what a repair checked and changed. No wait is ever longer than `longestMs`. */
  note(
    { checked, changed }: { checked: ReadonlySet<string>; changed: ReadonlySet<string> },
    { now, longestMs }: { now: number; longestMs: number },
  ): void {
    if (changed.size > 0) this.#debtUntil = Math.max(this.#debtUntil, now) + SPACING_MS;
    if (changed.size > 1) {
      // Our own writes bring a check straight after each repair, which ends the row if all is well.
      this.#echoes = changed.isDisjointFrom(this.#echoing) ? 0 : this.#echoes + 1;
      this.#echoing = changed;
      const excess = this.#echoes - FREE_ECHOES;
      this.#echoUntil = excess > 0 ? now + Math.min(longestMs, SPACING_MS * 2 ** excess) : 0;
    } else if (!checked.isDisjointFrom(this.#echoing)) this.#echoing = new Set();
  }
}
