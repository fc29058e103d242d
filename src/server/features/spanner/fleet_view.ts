import {
  type BoltStatus,
  type Counts,
  counts,
  type Freshness,
  type ListedRun,
  type OwnedEnvoy,
  type SpannerStatus,
} from "../../../contract/spanner.ts";
import type { FleetSnapshot } from "../../../contract/spanner_exchange.ts";
import { type Clock, timestampOrNull } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { compareText } from "../../../lib/text.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { type Census, NO_COUNTS } from "./gossip/census.ts";
import { type Gossip, PATIENCE } from "./gossip/gossip.ts";
import type { Membership } from "./roster/membership.ts";
import type { Bolt } from "./roster/roster.ts";

interface Deps {
  membership: Membership;
  gossip: Gossip;
  census: Census;
  settings: Pick<Settings, "spanner">;
  /** What needs an operator, apart from bolts that do not answer. */
  problems(): string[];
  clock: Clock;
}

/** A pull that is under way may take this long before its bolt is stale by age alone. */
const GRACE_MS = 30 * SECOND;

/** The whole fleet, from this bolt's own envoys and the last that each other bolt said. */
export class FleetView {
  constructor(private readonly deps: Deps) {}

  /** Asks every bolt, if `spanner.fallback_admin` says that a fleet-wide read does. */
  async gather(how: { countersOnly: boolean }): Promise<void> {
    const { membership, settings } = this.deps;
    if (settings.spanner.fallback_admin === "local") return;
    await Promise.all(membership.others.map((bolt) => this.ask(bolt, how)));
  }

  async ask(bolt: Bolt, how: { countersOnly: boolean }): Promise<void> {
    if (!this.#isOwn(bolt)) await this.deps.gossip.refresh(bolt, how);
  }

  status(): SpannerStatus {
    const { membership: { on, own, live, spannerId }, settings, problems } = this.deps;
    const bolts = this.#bolts.map((bolt) => this.statusOf(bolt));
    const totals = { ...NO_COUNTS };
    for (const name of Object.keys(totals) as (keyof Counts)[]) {
      for (const bolt of bolts) totals[name] += bolt[name];
    }
    return {
      role: on ? "spanner" : "standalone",
      membership: own?.status ?? "none",
      spanner_id: spannerId,
      bolt_id: live?.bolt_id ?? "",
      fallback_admin: settings.spanner.fallback_admin,
      bolts,
      totals: {
        ...totals,
        compliance_percent: complianceOf(totals),
        stale_bolts: bolts.filter(({ stale }) => stale).length,
      },
      problems: live ? problems() : [],
    };
  }

  statusOf(bolt: Bolt): BoltStatus {
    const { gossip, census } = this.deps;
    const { pubkey, hostname, address, patterns } = bolt;
    const contact = this.#isOwn(bolt) ? undefined : gossip.contactOf(bolt);
    const said = contact ? contact.counters?.value : census.counters();
    const counters = counts.parse(said ?? NO_COUNTS);
    return {
      ...this.#freshnessOf(bolt, "counters"),
      ...{ pubkey, hostname, address, patterns },
      self: !contact,
      source: contact ? contact.counters?.by ?? "none" : "self",
      latency_ms: contact ? contact.latencyMs : 0,
      config_version: said?.config_version ?? 0,
      ...counters,
      compliance_percent: complianceOf(counters),
    };
  }

  /** Of the list of its envoys, and its runs. */
  freshnessOf(bolt: Bolt): Freshness {
    return this.#freshnessOf(bolt, "snapshot");
  }

  /** By hostname. An envoy that two bolts list is shown once, with the one that had it last. */
  envoys(): { envoys: OwnedEnvoy[]; bolts: Freshness[] } {
    const { roster } = this.deps.membership;
    const found = new Map<string, OwnedEnvoy>();
    const bolts = this.#bolts.map((bolt) => {
      const freshness = this.freshnessOf(bolt);
      for (const { moving_to, ...envoy } of this.listOf(bolt)) {
        const rank = ({ move_serial }: typeof envoy, moving: boolean): number =>
          2 * move_serial + Number(!moving);
        const [moving, rival] = [moving_to !== undefined, found.get(envoy.id)];
        if (rival && rank(rival, rival.moving) >= rank(envoy, moving)) continue;
        const { bolt_id } = roster.withKey(moving_to ?? "") ?? bolt;
        found.set(envoy.id, { ...envoy, bolt_id, stale: freshness.stale, moving });
      }
      return freshness;
    });
    return {
      envoys: [...found.values()].sort((a, b) => compareText(a.hostname, b.hostname)),
      bolts,
    };
  }

  listOf(bolt: Bolt): FleetSnapshot["envoys"] {
    const { gossip, census } = this.deps;
    return this.#isOwn(bolt)
      ? census.envoys()
      : gossip.contactOf(bolt).snapshot?.value.envoys ?? [];
  }

  runsOf(bolt: Bolt): ListedRun[] {
    const { gossip, census } = this.deps;
    return this.#isOwn(bolt) ? census.runs() : gossip.contactOf(bolt).snapshot?.value.runs ?? [];
  }

  /** How many envoys the other bolts last said that they have. */
  elsewhere(): number {
    const { membership, gossip } = this.deps;
    return membership.others
      .reduce((sum, bolt) => sum + (gossip.contactOf(bolt).counters?.value.envoy_count ?? 0), 0);
  }

  get #bolts(): Bolt[] {
    const { live, roster } = this.deps.membership;
    return live ? roster.live : [];
  }

  #isOwn({ pubkey }: Bolt): boolean {
    return pubkey === this.deps.membership.own?.pubkey;
  }

  #freshnessOf(bolt: Bolt, of: "counters" | "snapshot"): Freshness {
    const { gossip, settings, clock } = this.deps;
    const [now, contact] = [clock(), this.#isOwn(bolt) ? undefined : gossip.contactOf(bolt)];
    const at = contact ? contact[of]?.at ?? null : now;
    const old = at === null ||
      now - at > PATIENCE * settings.spanner.snapshot.tier2_interval + GRACE_MS;
    return {
      bolt_id: bolt.bolt_id,
      stale: old || Boolean(contact?.problem),
      as_of: timestampOrNull(at),
      age_seconds: at === null ? null : Math.max(0, Math.round((now - at) / SECOND)),
      last_error: contact?.problem || (old ? "it has not been asked yet" : ""),
    };
  }
}

function complianceOf({ envoy_count, converged, relapsed, diverged }: Counts): number {
  if (envoy_count === 0) return 100;
  return Math.floor(1000 * (converged + relapsed + diverged) / envoy_count) / 10;
}
