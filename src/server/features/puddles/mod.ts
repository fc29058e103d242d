import { api } from "../../../contract/api.ts";
import type { Presence, PuddleView } from "../../../contract/swarm_puddle.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { count } from "../../../lib/text.ts";
import { isSoundCard } from "../../../swarm/identity.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Substrate } from "../swarm/mod.ts";
import { puddlesIn } from "./fleet.ts";
import { Names } from "./names.ts";
import { puddlesPages } from "./pages/mod.tsx";

export { puddlesMigrations } from "./names.ts";

export interface Puddles extends Feature {
  /** The name of the puddle that has had a key, if it has one that nobody contests. */
  ownerOf(key: string): string;
  /** Those of an envoy's puddles whose proofs hold. */
  proven(envoy: Envoy, all: Presence[]): Presence[];
}

/** Shows where people's identities are, and passes on their claims to names. */
export function createPuddles(
  { db, swarm: { hub, gates, tickets }, clock }: { db: Database; swarm: Substrate; clock: Clock },
): Puddles {
  const names = new Names(db);
  /** For each envoy, the verdicts on the cards that it last showed. */
  const verdicts = new WeakMap<Envoy, Map<string, boolean>>();
  const sound = (envoy: Envoy, all: Presence[]): Presence[] => {
    const [known, next] = [verdicts.get(envoy), new Map<string, boolean>()];
    verdicts.set(envoy, next);
    return all.filter((own) => {
      const card = JSON.stringify([own.user, own.key, own.chain, own.claim, own.proof]);
      next.set(card, known?.get(card) ?? isSoundCard(own, envoy.id, own.user));
      return next.get(card) && gates.admits(envoy, "puddle");
    });
  };
  hub.listeners.push((envoy, { puddles }) => {
    for (const { claim } of sound(envoy, puddles)) if (claim) names.hear(claim, clock());
  });

  const fleet = (): PuddleView[] =>
    puddlesIn(
      hub.reports().flatMap(([envoy, { puddles }]) =>
        sound(envoy, puddles).map((own) => ({
          ...own,
          hostname: envoy.hostname,
          online: envoy.connected,
        }))
      ),
      (founder) => names.of(founder),
    );
  const isUnhealthy = ({ health }: PuddleView): boolean => health.band !== "healthy";
  const check = (): Finding => {
    if (!gates.ajar.includes("puddle")) return skip("puddles are off");
    const all = fleet();
    const [first, ...more] = all.filter(isUnhealthy);
    if (!first) return pass(`${count(all.length, "puddle")}, none in trouble`);
    const others = more.length > 0 ? `, and ${more.length} more are in trouble` : "";
    const name = first.owner || first.puddle_pubkey.slice(0, 12);
    return warn(
      `puddle ${name}: ${first.health.reasons[0]}${others}`,
      'See "muster swarm puddle fleet".',
    );
  };

  return {
    ownerOf(key): string {
      const { name, contested } = names.of(key);
      return contested ? "" : name;
    },
    proven: sound,
    pages: puddlesPages,
    checks: [{ name: "puddles", scope: "puddle", run: check }],
    routes: [
      handle(api.puddleFleet, () => {
        const puddles = fleet();
        const totals = {
          puddles: puddles.length,
          envoys: new Set(puddles.flatMap(({ envoys }) => envoys.map((own) => own.hostname))).size,
          named: puddles.filter(({ owner }) => owner).length,
          unlocked: puddles.filter(({ session_unlocked }) => session_unlocked).length,
          unhealthy: puddles.filter(isUnhealthy).length,
        };
        return { generated_at: timestamp(clock()), puddles, totals };
      }),
      handle(api.puddleNames, (context) => {
        tickets.requireReader(context);
        return names.map();
      }),
    ],
  };
}
