import { api } from "../../../contract/api.ts";
import type { PeerStatus } from "../../../contract/peers.ts";
import type { Route } from "../../../contract/route.ts";
import { SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { peerKey } from "../../platform/pki/peer_key.ts";
import { Channel } from "./channel.ts";
import { judgePeers } from "./check.ts";
import { peersPages } from "./pages/mod.tsx";
import { Peerage, type PeerageDeps } from "./peerage.ts";
import { PEER_STATE_FILE } from "./state.ts";
import { supplyRoutes } from "./supply_routes.ts";

export { takeDelivery } from "./delivery.ts";
export { type Contact, contactsFor } from "./peerage.ts";
export { PeerState } from "./state.ts";

interface Deps extends Omit<PeerageDeps, "channel" | "signer"> {
  metrics: Metrics;
  stopping: AbortSignal;
}

export interface Peers extends Pick<Peerage, "over" | "meet" | "run"> {
  standby: boolean;
  /** What a standby answers to anything that would change it. */
  refusal(): MusterError;
  /** The same handler, except that it refuses to write on a server that is not the primary. */
  guard(handler: Handler): Handler;
}

const ALLOWED_ON_STANDBY: Route[] = [api.login, api.logout, api.promotePeer, api.greetPeer];

/** A standby that follows the primary, and takes its place when told to. */
export function createPeers(deps: Deps): Omit<Feature, "run"> & Peers {
  const { root, settings, state, contacts, metrics, stopping, clock } = deps;
  const signer = peerKey(root);
  if (contacts.some(({ entry }) => entry.pubkey === signer.publicKey)) {
    throw new MusterError("invalid", "peers.servers has this server's own key", {
      hint:
        'List only the others. On a copied folder, delete keys/peer.key and run "muster peer key".',
    });
  }
  const parts = { ...deps, signer, channel: new Channel({ signer, settings, clock }) };
  const peerage = new Peerage(parts);
  const standby = peerage.role === "peer";
  const status = (): PeerStatus => {
    if (contacts.length > 0) return peerage.status();
    throw new MusterError("notFound", "this server has no peers", { hint: "See peers.servers." });
  };
  const refusal = (): MusterError =>
    new MusterError("conflict", "this server is a standby, and changes nothing", {
      hint: `Use ${
        peerage.status().primary_address || "the primary"
      }, or run "muster peer promote".`,
    });

  if (contacts.length > 0) {
    metrics.gauge("svc_peers_unreachable", "Peers that did not answer when last asked", {
      read: () => contacts.filter(({ problem }) => problem).length,
    });
  }
  metrics.gauge("svc_peer_primary", "1 unless this server is a standby", {
    read: () => Number(!standby),
  });
  if (standby) {
    metrics.gauge("svc_peer_sync_age_seconds", "How old this standby's copy may be", {
      read: () => Math.round((clock() - (state.now.syncedAt ?? performance.timeOrigin)) / SECOND),
    });
  }

  return {
    over: peerage.over,
    meet: (signal) => peerage.meet(signal),
    run: (signal) => peerage.run(signal),
    standby,
    refusal,
    guard: (handler) =>
      !standby || handler.route.method === "GET" || ALLOWED_ON_STANDBY.includes(handler.route)
        ? handler
        : { ...handler, respond: () => Promise.reject(refusal()) },
    // Without it, a promoted standby would be restored as a standby that has never synced.
    keeps: [{ path: PEER_STATE_FILE, own: true }],
    pages: peersPages,
    routes: [
      handle(api.peerStatus, status),
      handle(api.promotePeer, async ({ caller: { name, source } }) => {
        status();
        await peerage.promote({ name, source }, stopping);
        return status();
      }),
      ...supplyRoutes(parts, peerage),
    ],
    checks: [{ name: "peers", scope: "server", run: () => judgePeers(peerage.status()) }],
  };
}
