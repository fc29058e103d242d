/** `setTimeout` fires at once for a delay that does not fit 32 bits. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Waits, and returns early without an error when `signal` aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return;
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(ms, LONGEST_TIMER));
    signal?.addEventListener("abort", wake);
  });
  if (ms > LONGEST_TIMER) await sleep(ms - LONGEST_TIMER, signal);
}

/** Whether `promise` settles within `ms`. */
export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    let timer: ReturnType<typeof setTimeout>;
    const wait = (left: number): void => {
      const next = (): void => left > LONGEST_TIMER ? wait(left - LONGEST_TIMER) : resolve(false);
      timer = setTimeout(next, Math.min(left, LONGEST_TIMER));
    };
    const stop = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    wait(ms);
    promise.then(stop, stop);
  });
}

/** {@link settlesWithin} for many promises in turn, most of them quick, with one timer for all. */
export class Patience implements Disposable {
  readonly #timer: ReturnType<typeof setInterval>;
  #waiting: { since: number; resolve(settled: boolean): void } | undefined;

  constructor(ms: number) {
    this.#timer = setInterval(() => {
      if (this.#waiting && performance.now() - this.#waiting.since >= ms) {
        this.#waiting.resolve(false);
      }
    }, ms / 4);
  }

  outlasts(promise: Promise<unknown>): Promise<boolean> {
    return new Promise((resolve) => {
      this.#waiting = { since: performance.now(), resolve };
      const stop = (): void => resolve(true);
      promise.then(stop, stop);
    });
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}

/**
 * Lets waiting I/O run. Long work on the main thread awaits this between slices. It is a timer
 * because, while one `setImmediate` follows another, Deno looks at its sockets only every few dozen.
 */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 0));
}

/** Gives a function to await inside a long loop; it yields whenever a slice is used up. */
export function slicer(sliceMs = 10): () => Promise<void> {
  let started = performance.now();
  return async () => {
    if (performance.now() - started < sliceMs) return;
    await nextTurn();
    started = performance.now();
  };
}

/** Spreads `ms` by up to `percent` either way. */
export function jitter(ms: number, percent: number, random: () => number = Math.random): number {
  return ms * (1 + (random() * 2 - 1) * percent / 100);
}

/** The wait before retry number `attempt` (from 0): doubling to a cap, and spread widely. */
export function backoff(
  attempt: number,
  { firstMs, longestMs }: { firstMs: number; longestMs: number },
  random: () => number = Math.random,
): number {
  const ceiling = Math.min(longestMs, firstMs * 2 ** attempt);
  return ceiling * (0.25 + 0.75 * random());
}

/** Wakes one waiting loop. A ring while nobody waits is kept for the next wait. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#rung = true;
    this.#wake?.();
  }

  /** Returns after a ring, after `ms`, or when `signal` aborts, whichever is first. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    for (let left = ms; !this.#rung && !signal.aborted; left -= LONGEST_TIMER) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = this.#wake = (): void => resolve();
      const timer = setTimeout(wake, Math.min(left, LONGEST_TIMER));
      signal.addEventListener("abort", wake);
      await promise;
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      if (left <= LONGEST_TIMER) break;
    }
    [this.#rung, this.#wake] = [false, undefined];
  }
}
