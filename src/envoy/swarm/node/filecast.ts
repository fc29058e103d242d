import type { Cast, Delivery } from "../../../contract/swarm.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { backoff, sleep } from "../../../lib/timers.ts";
import type { Content, Fetch } from "./content.ts";
import type { Parts } from "./parts.ts";

const AT_ONCE = 3;
const RETRY = { firstMs: 4 * SECOND, longestMs: 5 * MINUTE };

interface Attempt {
  fetch?: Fetch;
  failures: number;
  error: string;
  /** Until it is tried again. */
  resting: boolean;
}

/** Keeps in the store every payload that the orders list. The envoy puts them in place. */
export class Casts {
  readonly #attempts = new Map<string, Attempt>();
  #listed = new Set<string>();

  constructor(private readonly parts: Parts, private readonly content: Content) {
    content.pins.push(() => parts.orders().casts.map(({ chunks_sha256 }) => chunks_sha256));
  }

  /** Call when the orders or the store have changed. */
  tend(): void {
    const { casts, revoked } = this.parts.orders();
    const listed = new Set(casts.map(({ chunks_sha256 }) => chunks_sha256));
    const unwanted = [...this.#listed, ...revoked.map(({ chunks_sha256 }) => chunks_sha256)];
    for (const id of unwanted.filter((own) => !listed.has(own))) {
      this.#attempts.delete(id);
      // A user has pushed the same bytes as an artifact.
      if (this.content.store.isOriginal(id)) continue;
      this.content.evict(id).catch((error) => this.parts.log.warn("could not evict", { error }));
    }
    this.#listed = listed;
    for (const cast of casts) {
      const running = this.#attempts.values().filter(({ fetch }) => fetch).toArray().length;
      const { fetch, resting } = this.#attempts.get(cast.chunks_sha256) ?? {};
      if (running >= AT_ONCE || fetch || resting) continue;
      if (!this.content.store.has(cast.chunks_sha256)) void this.#fetch(cast);
    }
  }

  deliveries(): Delivery[] {
    const { store } = this.content;
    return this.parts.orders().casts.map(({ sha256, serial, chunks_sha256: id }) => {
      const { fetch, error = "" } = this.#attempts.get(id) ?? {};
      const bytes = store.progress(id);
      const state = store.has(id) ? "complete" : error ? "failed" : fetch ? "fetching" : "pending";
      return { sha256, serial, state, bytes, error, unreachable: fetch?.transfer.unusable ?? 0 };
    });
  }

  async #fetch(cast: Cast): Promise<void> {
    const { orders, changed, log } = this.parts;
    const id = cast.chunks_sha256;
    const attempt = this.#attempts.get(id) ?? { failures: 0, error: "", resting: false };
    this.#attempts.set(id, attempt);
    const fellows = (): string[] =>
      orders().casts.find(({ chunks_sha256 }) => chunks_sha256 === id)?.fellows ?? [];
    attempt.fetch = this.content.fetch(cast, fellows);
    changed();
    try {
      await attempt.fetch.done;
      this.#attempts.delete(id);
    } catch (error) {
      if (this.#attempts.get(id) !== attempt) return this.tend();
      log.warn("could not fetch a payload", { sha256: cast.sha256, error });
      const failure = { fetch: undefined, resting: true, error: clip(describeError(error), 900) };
      Object.assign(attempt, failure);
      changed();
      this.tend();
      await sleep(backoff(attempt.failures++, RETRY));
      attempt.resting = false;
    }
    changed();
    this.tend();
  }
}
