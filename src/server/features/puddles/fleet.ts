import type { Presence, PuddleView } from "../../../contract/swarm_puddle.ts";
import { timestamp } from "../../../lib/clock.ts";
import { compareText, listSome } from "../../../lib/text.ts";
import { continues, founderOf } from "../../../swarm/identity.ts";

/** One user's puddle on one host, with its proof checked. */
export interface Sighting extends Presence {
  hostname: string;
  online: boolean;
}

type NameOf = (founder: string) => { name: string; contested: boolean };

/** Puts together the sightings of each puddle, whichever of its keys they show. */
export function puddlesIn(sightings: readonly Sighting[], nameOf: NameOf): PuddleView[] {
  return [...Map.groupBy(sightings, ({ key, chain }) => founderOf(key, chain))]
    .map(([founder, own]) => viewOf(own, nameOf(founder)))
    .sort((a, b) =>
      compareText(a.owner || `~${a.puddle_pubkey}`, b.owner || `~${b.puddle_pubkey}`)
    );
}

function viewOf(sightings: Sighting[], { name, contested }: ReturnType<NameOf>): PuddleView {
  const newest = sightings.reduce((a, b) => b.chain.length > a.chain.length ? b : a);
  const hostsOf = (some: Sighting[]): string => listSome(some.map(({ hostname }) => hostname));
  const behind = sightings.filter(({ key }) => key !== newest.key);
  const forked = behind.filter(({ chain }) => !continues(newest.chain, chain));
  const offline = sightings.filter(({ online }) => !online);
  const allOffline = offline.length === sightings.length;
  const degraded = [
    contested && `another puddle claims the name ${name}`,
    forked.length > 0 && `it has been rekeyed differently on ${hostsOf(forked)}`,
    allOffline && "none of its envoys is connected",
  ].filter((reason) => reason !== false);
  const warnings = [
    behind.length > forked.length && `a retired key is still on ${hostsOf(behind)}`,
    offline.length > 0 && !allOffline && `not connected: ${hostsOf(offline)}`,
  ].filter((reason) => reason !== false);
  const envoys = sightings.toSorted((a, b) => compareText(a.hostname, b.hostname)).map((own) => ({
    hostname: own.hostname,
    user: own.user,
    status: own.online ? "online" as const : "offline" as const,
    updated_at: timestamp(own.updatedAt),
    initialized: true,
    session_unlocked: own.online && own.unlocked,
    pair_pending: own.online && own.pairing,
    rekey_pending: behind.includes(own),
  }));
  return {
    puddle_pubkey: newest.key,
    owner: name,
    owner_contested: contested,
    envoys,
    envoy_count: new Set(envoys.map(({ hostname }) => hostname)).size,
    users: [...new Set(envoys.map(({ user }) => user))].sort(),
    session_unlocked: envoys.some((own) => own.session_unlocked),
    retired_count: newest.chain.length,
    rekey_pending: behind.length > 0,
    last_updated: timestamp(Math.max(...sightings.map(({ updatedAt }) => updatedAt))),
    health: {
      band: degraded.length > 0 ? "degraded" : warnings.length > 0 ? "warning" : "healthy",
      reasons: [...degraded, ...warnings],
    },
  };
}
