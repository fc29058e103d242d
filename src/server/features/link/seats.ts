import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { randomToken } from "../../../lib/signing.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import { SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { CLONE_SHOWN_MS, type Registry } from "../envoys/mod.ts";
import type { Session } from "./session.ts";

/** How long a stream has to prove that it is alive before a newer one takes its place. */
const PROBE_MS = 5 * SECOND;

interface Deps {
  db: Database;
  envoys: Registry;
  clock: Clock;
  log: Log;
}

/**
 * Gives each identity one stream. A second stream is either the same host redialling over a dead
 * link, or a clone, and only asking the first can tell which. If the first answers, it has stored
 * a claim that the clone cannot know. That claim is then required for good, so the two never take
 * turns, not even across restarts.
 */
export class Seats {
  readonly #held = new Map<string, Session>();
  readonly #probes = new Map<Session, { claim: string; answer(): void }>();

  constructor(private readonly deps: Deps) {}

  of(envoyId: string): Session | undefined {
    const session = this.#held.get(envoyId);
    return session?.open ? session : undefined;
  }

  all(): Session[] {
    return [...this.#held.values()].filter(({ open }) => open);
  }

  /** Seats a session whose hello carried `claims`, or throws. */
  async take(session: Session, claims: readonly string[]): Promise<void> {
    const { envoy } = session;
    if (envoy.holderClaim && !claims.includes(envoy.holderClaim)) throw this.#refuseClone(session);
    const holder = this.of(envoy.id);
    if (holder && await this.#isAlive(holder)) throw this.#refuseClone(session);
    holder?.end(new MusterError("unavailable", "a newer stream from this envoy took over"));
    if (!session.open || this.of(envoy.id)) throw contested();
    this.#held.set(envoy.id, session);
  }

  /** Frees a session's seat, and says whether it had one. */
  leave(session: Session): boolean {
    return this.#held.get(session.envoy.id) === session && this.#held.delete(session.envoy.id);
  }

  probeAnswered(session: Session, claim: string): void {
    const probe = this.#probes.get(session);
    if (probe?.claim === claim) probe.answer();
  }

  async #isAlive(holder: Session): Promise<boolean> {
    if (this.#probes.has(holder)) throw contested();
    const claim = randomToken();
    let alive = false;
    const answered = new Promise<void>((resolve) => {
      const answer = (): void => {
        this.deps.db.write((tx) =>
          this.deps.envoys.update(tx, holder.envoy, { holderClaim: claim })
        );
        alive = true;
        resolve();
      };
      this.#probes.set(holder, { claim, answer });
    });
    holder.send({ case: "probe", value: { claim } });
    await settlesWithin(Promise.race([answered, holder.ended]), PROBE_MS);
    this.#probes.delete(holder);
    return alive;
  }

  #refuseClone({ envoy, ip }: Session): MusterError {
    const { db, envoys, clock, log } = this.deps;
    const now = clock();
    const sinceLast = now - (envoy.clone?.at ?? 0);
    if (sinceLast > MINUTE) {
      log.warn("refused a cloned envoy", { hostname: envoy.hostname, ip, original: envoy.ip });
      db.write((tx) => {
        envoys.update(tx, envoy, { clone: { at: now, ip } });
        if (sinceLast < CLONE_SHOWN_MS) return;
        const payload = { envoy_id: envoy.id, ip, at: timestamp(now) };
        tx.audit(SYSTEM, "envoy.clone_refused", `${envoy.hostname} from ${ip}`, payload);
      });
    }
    return new MusterError(
      "conflict",
      `another host holds the identity of ${envoy.hostname}, so this one is taken for a clone`,
      { hint: 'Give it its own with "muster-envoy enroll --force".' },
    );
  }
}

function contested(): MusterError {
  return new MusterError("unavailable", "another stream with this identity is connecting");
}
