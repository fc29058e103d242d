import type { Notification } from "../../../contract/notifications.ts";
import type { Clock } from "../../../lib/clock.ts";
import { DAY, formatDuration, MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { oneLine } from "../../../lib/text.ts";
import { backoff, Bell, nextTurn, sleep } from "../../../lib/timers.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { NotificationsSettings } from "../../platform/settings/smtp.ts";
import { Undelivered } from "./channels/channel.ts";
import * as store from "./store.ts";
import type { Target } from "./targets.ts";
import { Throttle } from "./throttle.ts";

interface Deps {
  db: Database;
  limits: NotificationsSettings;
  clock: Clock;
  log: Log;
}

const LONGEST_BACKOFF_MS = 15 * MINUTE;
const MOST_IN_A_SUMMARY = 10_000;
const SLICE = 1000;
const DIGEST = "digest";

/** Empties one target's part of the outbox. Each target has its own, so none waits for another. */
export class Lane {
  readonly #bell = new Bell();
  readonly #throttle: Throttle;
  /** When each queue last failed. It then goes last, in case its own first event is the cause. */
  readonly #failedAt = new Map<string, number>();
  #failures = 0;
  #restUntil: number;

  constructor(readonly target: Target, private readonly deps: Deps) {
    this.#throttle = new Throttle(deps.limits);
    this.#restUntil = store.healthOf(deps.db, target.name).heldUntil;
  }

  /** Until when the target is left alone after a failure. */
  get restUntil(): number {
    return this.#restUntil;
  }

  add(tx: Tx, event: Notification): void {
    const { name: target, channel } = this.target;
    const [now, digest] = [this.deps.clock(), this.target.digestOf?.(event.type)];
    const place = digest
      ? { queue: `${DIGEST} ${digest.name}`, dueAt: now - now % digest.everyMs + digest.everyMs }
      : {
        queue: event.type,
        dueAt: now + (channel.batch === "summary" ? this.deps.limits.gather : 0),
      };
    store.enqueue(tx, { target, event, ...place });
    tx.afterCommit(() => this.#bell.ring());
  }

  /** Tries again now, without waiting out a backoff. */
  wake(): void {
    [this.#failures, this.#restUntil] = [0, 0];
    this.#bell.ring();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.#bell.wait(await this.step(signal), signal);
      } catch (error) {
        this.deps.log.error("the outbox stalled", { target: this.target.name, error });
        await sleep(30 * SECOND, signal);
      }
    }
  }

  /** Sends one message, if one is due. Gives how long it is until the next may be. */
  async step(signal: AbortSignal): Promise<number> {
    const { db, clock } = this.deps;
    const now = clock();
    if (this.#restUntil > now) return this.#restUntil - now;
    const [next] = store.queueHeads(db, this.target.name).map(({ queue, dueAt }) => ({
      queue,
      at: Math.max(dueAt, this.#throttle.opensAt(queue), this.#failedAt.get(queue) ?? 0),
    })).sort((a, b) => a.at - b.at);
    if (!next || next.at > now) return (next?.at ?? Infinity) - now;

    const taken = await this.#take(next.queue, now);
    const failure = await this.#attempt(
      (limited) => this.target.channel.send(taken.map(({ event }) => event), limited),
      signal,
    );
    if (!failure) this.#delivered(next.queue, taken);
    else if (!signal.aborted) this.#failed(next.queue, taken, failure);
    return 0;
  }

  /** Sends an event past the outbox. Gives why that failed, or nothing. */
  async test(event: Notification): Promise<string> {
    const { db, clock } = this.deps;
    const { name, channel } = this.target;
    const failure = await this.#attempt((signal) =>
      channel.test ? channel.test(event, signal) : channel.send([event], signal)
    );
    const health = failure ? { error: failure.message } : healthy(clock());
    db.write((tx) => store.saveHealth(tx, name, health));
    if (!failure) this.wake();
    return health.error;
  }

  async #take(queue: string, now: number): Promise<store.Queued[]> {
    const { name: target, channel: { batch } } = this.target;
    const read = (after: number, limit: number): store.Queued[] =>
      store.queued(this.deps.db, { target, queue }, { after, limit });
    if (batch !== "summary") return read(0, batch);
    const all = read(0, SLICE);
    for (let more = all.length; more === SLICE && all.length < MOST_IN_A_SUMMARY;) {
      await nextTurn();
      const slice = read(all.at(-1)!.id, SLICE);
      all.push(...slice);
      more = slice.length;
    }
    if (queue.startsWith(DIGEST)) return all.filter(({ dueAt }) => dueAt <= now);
    return all.length <= this.#throttle.singlesLeft(queue, now) ? all.slice(0, 1) : all;
  }

  async #attempt(
    send: (signal: AbortSignal) => Promise<void>,
    stopping?: AbortSignal,
  ): Promise<Undelivered | undefined> {
    const { timeout } = this.deps.limits;
    const limit = new AbortController();
    const stop = (): void => limit.abort();
    const timer = setTimeout(stop, timeout);
    stopping?.addEventListener("abort", stop);
    try {
      await send(limit.signal);
    } catch (error) {
      const why = limit.signal.aborted
        ? `no answer within ${formatDuration(timeout)}`
        : describeError(error);
      const how = error instanceof Undelivered ? error.how : {};
      return new Undelivered(oneLine(this.target.masker.mask(why), 500), how);
    } finally {
      clearTimeout(timer);
      stopping?.removeEventListener("abort", stop);
    }
  }

  #delivered(queue: string, taken: store.Queued[]): void {
    const [{ db, clock }, { name, channel }] = [this.deps, this.target];
    db.write((tx) => {
      store.recordAttempt(tx, taken.map(({ id }) => id), { state: "delivered", error: "" });
      store.saveHealth(tx, name, healthy(clock()));
    });
    this.#failures = 0;
    if (channel.batch === "summary" && !queue.startsWith(DIGEST)) {
      this.#throttle.spend(queue, taken.length, clock());
    }
  }

  #failed(queue: string, taken: store.Queued[], { message: error, how }: Undelivered): void {
    const [{ db, limits, clock, log }, { name }] = [this.deps, this.target];
    const now = clock();
    const heldUntil = how.retryAfterMs ? now + Math.min(Math.ceil(how.retryAfterMs), DAY) : 0;
    log.warn("a notification was not delivered", { target: name, error, retrying: !how.final });
    db.write((tx) => {
      const state = how.final ? "failed" : "pending";
      store.recordAttempt(tx, taken.map(({ id }) => id), { state, error });
      store.saveHealth(tx, name, { error, heldUntil });
      if (!how.final) store.giveUp(tx, name, { dueBy: now - limits.give_up_after, error });
    });
    if (how.final) return;
    const pace = { firstMs: limits.retry_delay, longestMs: LONGEST_BACKOFF_MS };
    this.#restUntil = Math.max(heldUntil, now + Math.ceil(backoff(this.#failures++, pace)));
    this.#failedAt.set(queue, now);
  }
}

function healthy(now: number): store.Health {
  return { deliveredAt: now, error: "", heldUntil: 0 };
}
