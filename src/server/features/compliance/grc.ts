import type { GrcPush } from "../../../contract/compliance.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { sleep } from "../../../lib/timers.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { repeat } from "../../platform/feature.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { type Assessor, WHOLE } from "./assessor.ts";
import { lastPush, savePush } from "./store.ts";

type Integration = Settings["grc"]["integrations"][number];

interface Deps {
  db: Database;
  assessor: Pick<Assessor, "assessOne">;
  settings: Pick<Settings, "grc">;
  clock: Clock;
  log: Log;
}

const RETRY_MS = 5 * MINUTE;
const TIMEOUT_MS = 30 * SECOND;

/** Sends the present reports to GRC platforms. A missed push needs no queue: the next replaces it. */
export class GrcPusher {
  readonly #queues = new Map<Integration, SerialQueue>();

  constructor(private readonly deps: Deps) {
    for (const own of deps.settings.grc.integrations) this.#queues.set(own, new SerialQueue());
  }

  list(): GrcPush[] {
    return this.deps.settings.grc.integrations
      .map(({ name, frameworks }) => ({ name, frameworks, ...lastPush(this.deps.db, name) }));
  }

  async pushAll(actor: Actor): Promise<void> {
    await Promise.all(
      [...this.#queues].map(([own, queue]) => queue.run(() => this.#push(own, actor))),
    );
  }

  /** The times are stored, so that restarts neither repeat a push nor put it off for ever. */
  async run(signal: AbortSignal): Promise<void> {
    const { db, clock, log } = this.deps;
    await Promise.all([...this.#queues].map(async ([own, queue]) => {
      const everyMs = Math.min(MINUTE, own.push_interval);
      // Envoys reconnect first.
      await sleep(everyMs, signal);
      await repeat(
        { name: `pushing to ${own.name}`, everyMs, log, signal },
        () =>
          queue.run(async () => {
            const { attempted_at, error } = lastPush(db, own.name);
            const waitMs = Math.min(own.push_interval, error ? RETRY_MS : Infinity);
            if (attempted_at && Math.abs(clock() - Date.parse(attempted_at)) < waitMs) return;
            await this.#push(own, SYSTEM, signal);
          }),
      );
    }));
  }

  async #push(own: Integration, actor: Actor, signal?: AbortSignal): Promise<void> {
    const { db, assessor, clock, log } = this.deps;
    const { name } = own;
    const [delivered, faults]: [string[], string[]] = [[], []];
    for (const [slug, framework_id] of Object.entries(own.frameworks)) {
      try {
        const { report } = await assessor.assessOne(slug, WHOLE);
        await post(own, { framework_id, ...report }, signal);
        delivered.push(slug);
      } catch (error) {
        faults.push(`${slug}: ${describeError(error)}`);
      }
    }
    if (signal?.aborted) return;
    const [at, error] = [timestamp(clock()), faults.join("; ")];
    if (error) log.warn("a push to a GRC platform failed", { name, error });
    db.write((tx) => {
      const delivered_at = error ? lastPush(tx, name).delivered_at : at;
      savePush(tx, name, { attempted_at: at, delivered_at, error });
      if (delivered.length === 0) return;
      tx.audit(actor, "compliance.grc.push", `${delivered.join(", ")} to ${name}`, {
        name,
        frameworks: delivered,
      });
    });
  }
}

/** Neither the address nor the answer goes into an error, since either may hold the key. */
async function post(
  { endpoint, api_key }: Integration,
  body: object,
  stop?: AbortSignal,
): Promise<void> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...stop ? [stop] : []]);
  const response = await fetch(endpoint, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...api_key && { authorization: `Bearer ${api_key}` },
    },
    body: JSON.stringify(body),
    redirect: "manual",
    signal,
  }).catch(() => {
    const { origin } = new URL(endpoint);
    throw new Error(signal.aborted ? `${origin} did not answer in time` : `cannot reach ${origin}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}
