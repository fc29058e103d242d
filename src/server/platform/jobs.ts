import { describeError } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { backoff, sleep } from "../../lib/timers.ts";

const RETRY = { firstMs: 1000, longestMs: 30_000 };

/**
 * Background work, by id. A job must take its state from the database, because it is started again
 * after a failure, such as a full disk, just as it is after a restart.
 */
export class Jobs {
  readonly #running = new Map<string, { stop: AbortController; done: Promise<void> }>();
  #closed = false;

  constructor(private readonly noun: string, private readonly log: Log) {}

  /** Does nothing if that job is running. */
  start(id: string, work: (signal: AbortSignal) => Promise<void>): void {
    if (this.#closed || this.#running.has(id)) return;
    const stop = new AbortController();
    const done = this.#persist(id, work, stop.signal).finally(() => this.#running.delete(id));
    this.#running.set(id, { stop, done });
  }

  stop(id: string): void {
    this.#running.get(id)?.stop.abort();
  }

  /** Stops every job, and waits for them. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const id of this.#running.keys()) this.stop(id);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  async #persist(
    id: string,
    work: (signal: AbortSignal) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    // Not in the caller's turn: that may be among the callbacks of a commit.
    await Promise.resolve();
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        return await work(signal);
      } catch (error) {
        this.log.error(`${this.noun} stalled; trying again`, { id, error: describeError(error) });
        await sleep(backoff(attempt, RETRY), signal);
      }
    }
  }
}
