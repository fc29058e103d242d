import { api } from "../../../contract/api.ts";
import type { ResponseOf } from "../../../contract/route.ts";
import type { OwnedEnvoy } from "../../../contract/spanner.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { FleetView } from "./fleet_view.ts";
import type { Membership } from "./roster/membership.ts";
import type { Bolt } from "./roster/roster.ts";

/** Reads of the whole fleet follow `spanner.fallback_admin`. A read of one bolt always asks it. */
export function readingRoutes(membership: Membership, view: FleetView): Handler[] {
  const asked = async (id: string, countersOnly = false): Promise<Bolt> => {
    const bolt = membership.require(id);
    await view.ask(bolt, { countersOnly });
    return bolt;
  };
  return [
    handle(api.spannerStatus, async ({ query }) => {
      if (!query.cached) await view.gather({ countersOnly: true });
      return view.status();
    }),
    handle(api.spannerEnvoys, async ({ query: { q = "", ...paging } }) => {
      membership.requireLive();
      await view.gather({ countersOnly: false });
      const { envoys, bolts } = view.envoys();
      const found = envoys.filter(({ hostname }) => hostname.includes(q.toLowerCase()));
      return { ...pageOf(found, paging), bolts };
    }),
    handle(api.getBolt, async ({ params }) => view.statusOf(await asked(params.id, true))),
    handle(api.boltEnvoys, async ({ params, query }) => {
      const bolt = await asked(params.id);
      const freshness = view.freshnessOf(bolt);
      const { bolt_id, stale } = freshness;
      const envoys = view.listOf(bolt).filter(({ moving_to }) => !moving_to)
        .map((envoy) => ({ ...envoy, bolt_id, stale, moving: false }));
      return { ...pageOf(envoys, query), ...freshness };
    }),
    handle(api.boltRuns, async ({ params, query }) => {
      const bolt = await asked(params.id);
      return { ...view.freshnessOf(bolt), runs: view.runsOf(bolt).slice(0, query.limit) };
    }),
  ];
}

function pageOf(
  all: OwnedEnvoy[],
  { offset, limit }: { offset: number; limit: number },
): Omit<ResponseOf<typeof api.spannerEnvoys>, "bolts"> {
  const envoys = all.slice(offset, offset + limit);
  const nextOffset = offset + envoys.length;
  return { envoys, total: all.length, offset, limit, hasMore: nextOffset < all.length, nextOffset };
}
