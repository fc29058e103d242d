import { api } from "../../../contract/api.ts";
import type { ProjectView } from "../../../contract/swarm_gitback.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip, compareText, count, listSome } from "../../../lib/text.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Puddles } from "../puddles/mod.ts";
import type { Substrate } from "../swarm/mod.ts";
import { type Holding, holdingsIn, listingOf, viewOf } from "./holdings.ts";
import { gitbackPages } from "./pages/mod.tsx";

interface Deps {
  swarm: Substrate;
  puddles: Puddles;
  clock: Clock;
}

/** Every node asks for the listings, and one that is a little behind only sends it to ask around. */
const LISTINGS_MS = 2 * SECOND;

/** Shows where projects are, by the envoys' reports. The server holds no repository. */
export function createGitback({ swarm: { hub, gates, tickets }, puddles, clock }: Deps): Feature {
  const holdings = (): Map<string, Holding> =>
    holdingsIn(hub.reports().filter(([envoy]) => gates.admits(envoy, "gitback")));
  const view = (own: Holding): ProjectView => viewOf(own, puddles.ownerOf(own.fullest.founder));
  const fleet = (all = holdings()): ProjectView[] =>
    [...all.values()].map(view)
      .sort((a, b) => compareText(a.handle, b.handle) || compareText(a.project_id, b.project_id));
  const isAlone = (own: ProjectView): boolean => own.current_copies < 2 && !own.superseded_by;
  const check = (): Finding => {
    if (!gates.ajar.includes("gitback")) return skip("gitback is off");
    const all = fleet();
    const alone = all.filter(isAlone).map(({ handle }) => handle);
    if (alone.length === 0) return pass(`${count(all.length, "project")}, none on one host alone`);
    return warn(`only one host has all of ${listSome(alone)}`, 'See "muster swarm gitback fleet".');
  };
  let listed = { at: -Infinity, projects: [] as ReturnType<typeof listingOf>[] };

  return {
    pages: gitbackPages,
    checks: [{ name: "gitback", scope: "fleet", run: check }],
    routes: [
      handle(api.gitbackFleet, () => {
        const all = holdings();
        const projects = fleet(all);
        const hosts = all.values().flatMap(({ copies }) => copies.map(({ envoy }) => envoy));
        const totals = {
          projects: projects.length,
          envoys: new Set(hosts).size,
          single_copy: projects.filter(isAlone).length,
        };
        return { generated_at: timestamp(clock()), projects, totals };
      }),
      handle(api.gitbackRoster, ({ params }) => {
        const holding = holdings().get(params.project_id.toLowerCase());
        if (!holding) {
          const message = `no envoy has reported the project "${clip(params.project_id, 80)}"`;
          throw new MusterError("notFound", message);
        }
        const { project_id, handle, founder_puddle_pubkey, dr_scope, member_fleet_count } = view(
          holding,
        );
        const members = holding.fullest.members
          .map((own) => ({ ...own, name: puddles.ownerOf(own.puddle_pubkey) }));
        return { project_id, handle, founder_puddle_pubkey, members, dr_scope, member_fleet_count };
      }),
      handle(api.swarmProjects, (context) => {
        tickets.envoyOf(context, "gitback");
        if (Math.abs(clock() - listed.at) > LISTINGS_MS) {
          listed = { at: clock(), projects: [...holdings().values()].map(listingOf) };
        }
        return { projects: listed.projects };
      }, tickets.admits),
    ],
  };
}
