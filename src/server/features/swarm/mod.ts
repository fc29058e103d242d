import { join } from "node:path";
import { api } from "../../../contract/api.ts";
import { type Member, OCTETS } from "../../../contract/swarm.ts";
import { count, listSome } from "../../../lib/text.ts";
import { release } from "../../../swarm/chunks.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";
import type { Feature } from "../../platform/feature.ts";
import type { Authenticate } from "../../platform/http/access.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { AUTHORITY_FILE, SwarmAuthority } from "./authority.ts";
import { Gates } from "./gates.ts";
import { Hub, type HubDeps } from "./hub.ts";
import { Origin } from "./origin.ts";
import { swarmPages } from "./pages/mod.tsx";
import { Tickets } from "./tickets.ts";

export { shut } from "./gates.ts";
export { crumbsTo, swarmFrame } from "./pages/frame.tsx";
export { BlockableName, Digest, FirstStep, Listing, Moderate } from "./pages/parts.tsx";
export { swarmMigrations } from "./store.ts";

/** What the subsystems stand on. */
export interface Substrate {
  gates: Gates;
  tickets: Tickets;
  hub: Hub;
  origin: Origin;
}

interface Deps extends HubDeps {
  root: string;
  authenticate: Authenticate;
  metrics: Metrics;
}

/** Lets envoys find and trust each other, and is the first source of what they share. */
export async function createSwarm(deps: Deps): Promise<Feature & Substrate> {
  const { root, envoys, settings: { swarm }, metrics, clock } = deps;
  const gates = new Gates(swarm);
  const tickets = new Tickets({ ...deps, gates, publicReads: swarm.public_reads });
  const authority = gates.ajar.length > 0
    ? await SwarmAuthority.open(join(root, AUTHORITY_FILE), clock())
    : undefined;
  const hub = new Hub(deps, { gates, tickets, authority });
  const origin = new Origin(swarm.bandwidth_limit, clock);
  metrics.total("svc_swarm_origin_bytes_total", "The swarm's content that the server has sent", {
    read: () => origin.sentBytes,
  });

  const members = (): Member[] =>
    envoys.active().filter((envoy) => gates.openFor(envoy).length > 0).map((envoy) => ({
      envoy_id: envoy.id,
      hostname: envoy.hostname,
      connected: envoy.connected,
      subsystems: gates.openFor(envoy),
      address: hub.directory.get(envoy.id)?.address ?? null,
      store_bytes: hub.reportOf(envoy)?.storeBytes ?? 0,
      problem: hub.reportOf(envoy)?.problem ?? "",
    }));
  const check = (): Finding => {
    if (gates.ajar.length === 0) return skip("the swarm is off");
    const all = members();
    const troubled = all.filter(({ problem }) => problem);
    if (troubled.length === 0) return pass(`${count(all.length, "envoy")} in the swarm`);
    const names = listSome(troubled.map(({ hostname }) => hostname));
    return warn(`on ${names}, ${troubled[0]!.problem}`, 'See "muster swarm status".');
  };

  return {
    ...{ gates, tickets, hub, origin },
    pages: swarmPages,
    checks: [{ name: "swarm", scope: "fleet", run: check }],
    keeps: [{ path: AUTHORITY_FILE }],
    run: (signal) => hub.run(signal),
    routes: [
      handle(api.swarmStatus, ({ query: { limit, offset } }) => {
        const all = members();
        return {
          subsystems: gates.ajar,
          origin_bytes: origin.sentBytes,
          total: all.length,
          listening: all.filter((own) => own.connected && own.address && !own.problem).length,
          envoys: all.slice(offset, offset + limit),
        };
      }),
      handle(api.swarmPeers, ({ query }) => hub.directory.since(query.since), tickets.admits),
      handle(api.swarmChunk, async (context) => {
        const { params, query } = context;
        const bytes = await origin.part(tickets.envoyOf(context), { ...params, ...query });
        const headers = { "content-type": OCTETS.contentType, "content-length": `${bytes.length}` };
        return new Response(onceThenFreed(bytes), { headers });
      }, tickets.admits),
    ],
  };
}

/** A response would copy plain bytes, and leave both copies to the garbage collector. */
function onceThenFreed(chunk: Uint8Array): ReadableStream<Uint8Array> {
  return ReadableStream.from((function* (): Generator<Uint8Array> {
    yield chunk;
    release(chunk);
  })());
}
