import { count } from "../../../lib/text.ts";
import type { Feature } from "../../platform/feature.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { BOLT_KEY_FILE } from "../../platform/pki/bolt_key.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Config } from "../config/mod.ts";
import type { Referrals } from "../enrollment/mod.ts";
import type { OpsPuddle } from "../ops_puddle/mod.ts";
import type { RunStore } from "../runs/mod.ts";
import { Channel } from "./channel.ts";
import { judgeSpanner } from "./check.ts";
import { FleetView } from "./fleet_view.ts";
import { Census } from "./gossip/census.ts";
import { Gossip } from "./gossip/gossip.ts";
import { type ArrivalDeps, arrivalRoutes } from "./moves/arrivals.ts";
import { MoveBook } from "./moves/book.ts";
import { type DepartureDeps, Departures } from "./moves/departures.ts";
import { moveRoutes } from "./moves/routes.ts";
import { spannerPages } from "./pages/mod.tsx";
import { readingRoutes } from "./reading_routes.ts";
import { createReferrals, holdsRoute } from "./referrals.ts";
import { Membership, type MembershipDeps } from "./roster/membership.ts";
import { rosterRoutes } from "./roster/routes.ts";
import { problemsOf, stacksRoutes, statusOf } from "./stacks/routes.ts";
import { Stacks } from "./stacks/stacks.ts";

export { spannerMigrations } from "./migrations.ts";

type Given = Omit<
  MembershipDeps & ArrivalDeps & DepartureDeps,
  "membership" | "channel" | "book" | "settings"
>;

interface Deps extends Given {
  config: Config;
  runs: RunStore;
  puddle: OpsPuddle;
  metrics: Metrics;
  settings: Settings;
  standby: boolean;
  stopping: AbortSignal;
}

export interface Spanner extends Feature {
  /** Empty unless this server is a live bolt. */
  boltId(): string;
  /** How many envoys the other bolts last said that they have. */
  elsewhere(): number;
  referrals: Referrals;
  /** The CA of the live bolt at an address. */
  caOf(url: URL): string | undefined;
}

/** Several servers as one fleet, each of which keeps working alone. */
export function createSpanner(deps: Deps): Spanner {
  const { config, trust, metrics } = deps;
  const membership = new Membership(deps);
  const book = new MoveBook(deps.db);
  const channel = new Channel({ ...deps, membership });
  const base = { ...deps, membership, book, channel, sharing: config.sharing };
  const census = new Census({
    ...base,
    configVersion: config.version,
    stacks: () => stacks.standing(),
  });
  const gossip = new Gossip({ ...base, census });
  const stacks: Stacks = new Stacks({ ...base, gossip });
  const departures = new Departures(base);
  const problems = (): string[] => {
    const waiting = book.leaving().length;
    const moves = `${count(waiting, "envoy")} cannot follow a move until the new bolt answers`;
    return [
      ...membership.roster.clashes,
      ...waiting > 0 ? [moves] : [],
      ...problemsOf(statusOf(parts)),
    ];
  };
  const view = new FleetView({ ...base, gossip, census, problems });
  const parts = { ...base, gossip, departures, view, stacks };

  const introduce = (): void =>
    trust.introduce(
      membership.others.filter(({ address }) => address).map(({ address: api, ca }) => ({
        api,
        ca,
      })),
    );
  introduce();
  membership.onChange(introduce);
  membership.onChange(() => departures.recall());
  gossip.onPull(async (bolt, snapshot) => {
    departures.concede(bolt, snapshot);
    if (!await departures.resume(bolt)) return;
    await gossip.spread(membership.others, { takers: [bolt.pubkey] });
  });
  if (membership.on) {
    metrics.gauge("svc_spanner_bolts", "Live bolts, by whether they answer", {
      label: "state",
      read(): Record<string, number> {
        const { bolts, totals: { stale_bolts: stale } } = view.status();
        return { fresh: bolts.length - stale, stale };
      },
    });
  }

  return {
    boltId: () => membership.live?.bolt_id ?? "",
    elsewhere: () => view.elsewhere(),
    referrals: createReferrals(parts),
    caOf: ({ origin }) =>
      membership.others.find(({ address }) => URL.parse(address)?.origin === origin)?.ca,
    keeps: [{ path: BOLT_KEY_FILE }],
    pages: spannerPages,
    checks: [{ name: "spanner", scope: "server", run: () => judgeSpanner(view.status(), deps) }],
    routes: [
      ...rosterRoutes({ ...parts, spread: () => gossip.spread() }),
      ...gossip.routes(),
      ...readingRoutes(membership, view),
      ...moveRoutes(parts),
      ...arrivalRoutes(parts),
      holdsRoute(parts),
      ...stacksRoutes(parts),
    ],
    async run(signal): Promise<void> {
      if (!membership.on) return;
      departures.recall();
      await Promise.all([gossip.run(signal), stacks.run(signal)]);
    },
  };
}
