/** `timeout` and `retries`, which work alike for every type. */
import { formatDuration } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { sleep } from "../../lib/timers.ts";
import { DEFAULT_RETRY_DELAY_MS, type Limits } from "../../policy/resources/limits.ts";
import { type Change, FailureWithOutput, type Host, type Provider } from "./provider.ts";

/** A provider that keeps to the limits in each resource's attributes. */
export function limited(inner: Provider): Provider {
  return {
    ...inner,
    check(attributes, host): ReturnType<Provider["check"]> {
      const limits = attributes as Limits;
      const timeoutMs = inner.type.timesItself ? undefined : limits.timeout;
      if (timeoutMs === undefined && !limits.retries) return inner.check(attributes, host);
      const begin = (): Attempt =>
        new Attempt((own) => inner.check(attributes, own), host, timeoutMs);
      return checkWithin(new Tries(limits, host), begin);
    },
  };
}

async function checkWithin(tries: Tries, begin: () => Attempt): Promise<Change | undefined> {
  let attempt!: Attempt;
  const change = await tries.take(() => (attempt = begin()).check());
  return change && {
    ...change,
    apply: () =>
      tries.take(async (again) => {
        // An apply that failed may have done half of its work, so the host is read afresh.
        const next = again ? await (attempt = begin()).check() : change;
        return next && await attempt.timed(() => next.apply());
      }),
  };
}

/** The retries that a resource has left in this run. */
class Tries {
  #failures = 0;

  constructor(private readonly limits: Limits, private readonly host: Host) {}

  async take<T>(work: (again: boolean) => Promise<T>): Promise<T> {
    const { retries = 0, retry_delay = DEFAULT_RETRY_DELAY_MS } = this.limits;
    for (let again = false;; again = true) {
      try {
        return await work(again);
      } catch (error) {
        if (++this.#failures > retries) {
          if (retries === 0) throw error;
          throw reworded(error, `${describeError(error)} (tried ${this.#failures} times)`);
        }
        await sleep(retry_delay, this.host.signal);
        if (this.host.signal.aborted) throw error;
        this.host.folders.forget();
      }
    }
  }
}

/** One check and its apply, which share a timeout. */
class Attempt {
  readonly #expiry = new AbortController();
  #spentMs = 0;

  constructor(
    private readonly read: (host: Host) => ReturnType<Provider["check"]>,
    private readonly host: Host,
    private readonly timeoutMs: number | undefined,
  ) {}

  check(): Promise<Change | undefined> {
    const { host, timeoutMs } = this;
    if (timeoutMs === undefined) return this.timed(() => this.read(host));
    const signal = AbortSignal.any([host.signal, this.#expiry.signal]);
    return this.timed(() => this.read({ ...host, signal, timeoutMs }));
  }

  /** Work is told to stop, and is waited for, so that nothing goes on behind the next resource. */
  async timed<T>(work: () => T | Promise<T>): Promise<T> {
    const started = performance.now();
    const done = new AbortController();
    void sleep((this.timeoutMs ?? Infinity) - this.#spentMs, done.signal)
      .then(() => done.signal.aborted || this.#expiry.abort());
    try {
      return await work();
    } catch (error) {
      if (!this.#expiry.signal.aborted) throw error;
      throw reworded(error, `timed out after ${formatDuration(this.timeoutMs!)}`);
    } finally {
      done.abort();
      this.#spentMs += performance.now() - started;
    }
  }
}

function reworded(error: unknown, message: string): Error {
  return new FailureWithOutput(message, error instanceof FailureWithOutput ? error.output : "");
}
