import { timestampOrNull } from "../../../lib/clock.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { count } from "../../../lib/text.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import type { Envoy } from "./envoy.ts";
import type { Registry } from "./registry.ts";
import { convergenceOf, type Moment } from "./status.ts";

interface Deps {
  db: Database;
  events: Events;
  envoys: Registry;
  moment(): Moment;
  /** The least percentage of the fleet that should be converged. */
  threshold: number;
}

/** After a start, envoys have this long to come back, since the silence was the server's. */
const RETURN_MS = 2 * MINUTE;
const SLICE = 250;
const FLEET = { type: "convergence.threshold", key: "fleet" } as const;

/** Notices what no message announces: that a host is silent, or that too few have converged. */
export class FleetWatch {
  readonly #startedAt: number;
  /** The ids of the envoys that are known to be stale, so that a quiet look needs no SQL. */
  readonly #stale: Set<string>;
  #below: boolean;

  constructor(private readonly deps: Deps) {
    this.#startedAt = deps.moment().now;
    this.#stale = deps.events.keysOf("envoy.stale");
    this.#below = deps.events.keysOf(FLEET.type).size > 0;
  }

  async look(): Promise<void> {
    const { db, envoys, moment } = this.deps;
    const at = moment();
    const active = envoys.active();
    const changed = active.filter((envoy) =>
      this.#isStale(envoy, at) !== this.#stale.has(envoy.id)
    );
    while (changed.length > 0) {
      const slice = changed.splice(0, SLICE);
      db.write((tx) => slice.forEach((envoy) => this.#tell(tx, envoy, at)));
      await nextTurn();
    }
    this.#weigh(active.filter(({ maintenanceUntil }) => (maintenanceUntil ?? 0) <= at.now));
  }

  #isStale(envoy: Envoy, at: Moment): boolean {
    if (convergenceOf(envoy, at) !== "offline") return false;
    const heardAt = envoy.lastSeen ?? envoy.enrolledAt;
    const returning = heardAt < this.#startedAt &&
      at.now - this.#startedAt < RETURN_MS + at.intervalMs;
    const excused = returning || (envoy.maintenanceUntil ?? 0) > at.now;
    return !excused || this.#stale.has(envoy.id);
  }

  #tell(tx: Tx, envoy: Envoy, at: Moment): void {
    const { id: key, hostname, ip, lastSeen, revokedAt } = envoy;
    const [{ events }, type] = [this.deps, "envoy.stale" as const];
    if (revokedAt === null && this.#isStale(envoy, at)) {
      const details = { ip, last_seen: timestampOrNull(lastSeen) ?? "" };
      const summary = `${hostname} has ${lastSeen ? "stopped checking in" : "never checked in"}`;
      events.raise(tx, { type, key, envoy, summary, details });
      tx.afterCommit(() => this.#stale.add(key));
    } else {
      events.clear(tx, { type, key, summary: `${hostname} checks in again` });
      tx.afterCommit(() => this.#stale.delete(key));
    }
  }

  /** A host that has yet to report its first run counts neither way. */
  #weigh(hosts: Envoy[]): void {
    const { db, events, threshold } = this.deps;
    const stale = hosts.filter(({ id }) => this.#stale.has(id)).length;
    const ran = hosts.filter(({ id, lastRun }) => lastRun && !this.#stale.has(id));
    const converged = ran.filter(({ lastRun }) => lastRun!.status === "converged").length;
    const total = ran.length + stale;
    const below = converged * 100 < threshold * total;
    if (below === this.#below) return;
    const share = `${converged} of ${count(total, "host")} converged`;
    const summary = `Convergence is ${below ? "below" : "no longer below"} ${threshold}%: ${share}`;
    const details = { threshold, total, converged, failing: ran.length - converged, stale };
    db.write((tx) => {
      if (below) events.raise(tx, { ...FLEET, summary, details });
      else events.clear(tx, { ...FLEET, summary });
    });
    this.#below = below;
  }
}
