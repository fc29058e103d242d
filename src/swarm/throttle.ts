import { SECOND } from "../lib/duration.ts";
import { sleep } from "../lib/timers.ts";

/** Keeps all that is sent through it to one rate. */
export class Throttle {
  #freeAt = 0;

  /** A rate of 0 is no cap. */
  constructor(private readonly bytesPerSecond: () => number) {}

  /** How long some bytes take at the cap. */
  timeFor(bytes: number): number {
    const rate = this.bytesPerSecond();
    return rate > 0 ? bytes / rate * SECOND : 0;
  }

  /** Waits until these bytes may go. */
  async take(bytes: number): Promise<void> {
    const now = performance.now();
    const turn = Math.max(now, this.#freeAt);
    this.#freeAt = turn + this.timeFor(bytes);
    if (turn > now) await sleep(turn - now);
  }
}
