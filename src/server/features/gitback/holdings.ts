import type { Report } from "../../../contract/swarm.ts";
import type { HeldProject, ProjectListing, ProjectView } from "../../../contract/swarm_gitback.ts";
import { compareText } from "../../../lib/text.ts";
import { projectId } from "../../../swarm/gitback/tokens.ts";
import type { Envoy } from "../envoys/mod.ts";

/** All that the envoys say of one project. */
export interface Holding {
  /** The copy with the longest history, which speaks for the project. */
  fullest: HeldProject;
  copies: { envoy: Envoy; held: HeldProject }[];
}

const [MOST_HOLDERS, MOST_SHOWN] = [8, 100];

export function holdingsIn(reports: readonly [Envoy, Report][]): Map<string, Holding> {
  const all = reports.flatMap(([envoy, { projects }]) => projects.map((held) => ({ envoy, held })));
  const holdings = new Map<string, Holding>();
  for (const [id, copies] of Map.groupBy(all, ({ held }) => held.project_id)) {
    const fullest = copies.map(({ held }) => held).sort((a, b) => b.length - a.length)
      .find(({ founder, handle }) => projectId(founder, handle) === id);
    if (fullest) holdings.set(id, { fullest, copies });
  }
  return holdings;
}

/** Names one holder of each state that the project is in, before a second of any. */
export function listingOf({ fullest, copies }: Holding): ProjectListing {
  const ranked = copies.map((copy) => ({ ...copy, lot: Math.random() })).sort((a, b) =>
    Number(b.envoy.connected) - Number(a.envoy.connected) || b.held.length - a.held.length ||
    a.lot - b.lot
  );
  const firsts = Map.groupBy(ranked, ({ held }) => held.digest).values().map(([first]) => first!);
  return {
    project_id: fullest.project_id,
    everywhere: fullest.scope === "swarm-wide" && !fullest.successor,
    holders: [...new Set([...firsts, ...ranked])].slice(0, MOST_HOLDERS)
      .map(({ envoy, held }) => ({ envoy_id: envoy.id, digest: held.digest })),
  };
}

export function viewOf({ fullest, copies }: Holding, owner: string): ProjectView {
  const envoys = copies.map(({ envoy, held: { users, digest } }) => ({
    envoy_id: envoy.id,
    hostname: envoy.hostname,
    status: envoy.connected ? "online" as const : "offline" as const,
    users,
    current: digest === fullest.digest,
  })).sort((a, b) => b.users.length - a.users.length || compareText(a.hostname, b.hostname));
  const active = fullest.members.filter(({ status }) => status === "active");
  return {
    project_id: fullest.project_id,
    handle: fullest.handle,
    founder_puddle_pubkey: fullest.founder,
    dr_scope: fullest.scope,
    member_fleet_count: envoys.filter(({ users }) => users.length > 0).length,
    owner,
    member_count: new Set(active.map(({ puddle_pubkey }) => puddle_pubkey)).size,
    superseded_by: fullest.successor,
    diverged_refs: fullest.diverged,
    last_push_at: fullest.pushedAt,
    size_bytes: fullest.size,
    copies: envoys.length,
    current_copies: envoys.filter(({ current }) => current).length,
    envoys: envoys.slice(0, MOST_SHOWN),
  };
}
