import type { Orders, Subsystem } from "../../../contract/swarm.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import type { Service } from "../../../swarm/rpc.ts";
import type { Caller } from "../verbs.ts";
import type { Peers } from "./peers.ts";
import type { ServerLine } from "./server_line.ts";

/** What each subsystem of a node stands on. Paths are relative to the node's folder. */
export interface Parts {
  envoyId: string;
  hostname: string;
  /** Holds the store, the entries and the topics. */
  folder: string;
  orders(): Orders;
  server: ServerLine;
  peers: Peers;
  local: Service<Caller>;
  remote: Service<{ key: string }>;
  /** Something that the envoy reports has changed. */
  changed(): void;
  log: Log;
}

export function requireOpen({ orders, hostname }: Parts, subsystem: Subsystem): void {
  if (orders().open.includes(subsystem)) return;
  throw new MusterError("forbidden", `${subsystem} is off on ${hostname}`, {
    hint: `An admin turns it on with swarm.${subsystem}.enabled.`,
  });
}

/** Throws unless both the host's gate and the caller's usercrate allow a subsystem. */
export function requireGrant(parts: Parts, { grants }: Caller, subsystem: Subsystem): void {
  requireOpen(parts, subsystem);
  if (grants.includes(subsystem)) return;
  throw new MusterError("forbidden", `you may not use ${subsystem} on ${parts.hostname}`, {
    hint: `That takes "${subsystem}: true" in your usercrate.`,
  });
}
