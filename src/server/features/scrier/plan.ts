import { type ConnectRequest, type RemoteSession, USUAL_PORTS } from "../../../contract/scrier.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Caller } from "../../platform/caller.ts";
import { findUser } from "../accounts/mod.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Deps } from "./deps.ts";
import { ownerOf } from "./owners.ts";
import { osUserOf } from "./store.ts";

/** What a request that is allowed comes to. */
export interface Plan {
  request: ConnectRequest;
  envoy: Envoy;
  port: number;
  relay: RemoteSession["relay"];
  osUser: string;
  /** The client's own. A terminal has none, and gets a generated one. */
  key?: string;
}

/** Throws the reason that a session cannot be had. */
export function planSession(deps: Deps, request: ConnectRequest, caller: Caller): Plan {
  const { enabled, allowed_ports, guacd_addr } = deps.settings.scrier;
  if (!enabled) {
    throw new MusterError("notFound", "remote access is turned off", {
      hint: "Set scrier.enabled in server.yaml.",
    });
  }
  const envoy = deps.envoys.requireActive(request.envoy_id);
  const port = request.port || USUAL_PORTS[request.protocol];
  if (!allowed_ports.includes(port)) {
    const allowed = allowed_ports.join(", ") || "none";
    throw new MusterError("invalid", `port ${port} is not in scrier.allowed_ports (${allowed})`);
  }
  if (request.protocol === "ssh") {
    return { request, envoy, port, ...loginOf(deps, request, caller) };
  }
  if (request.ssh_public_key || request.command) {
    throw new MusterError(
      "invalid",
      '"ssh_public_key" and "command" go only with the protocol ssh',
    );
  }
  const throughGuacd = request.protocol === "rdp" && request.client === "browser" && guacd_addr;
  return { request, envoy, port, relay: throughGuacd ? "guacamole" : "raw", osUser: "" };
}

function loginOf(
  { db, settings }: Deps,
  { client, ssh_public_key, command }: ConnectRequest,
  caller: Caller,
): Pick<Plan, "relay" | "osUser" | "key"> {
  const osUser = osUserOf(db, ownerOf(caller));
  if (!osUser) {
    throw new MusterError("conflict", `${caller.name} has no OS user to log in as`, {
      hint: `Run "muster scrier map ${caller.name} OS_USER".`,
    });
  }
  // Only the holder of a key can log in with it, and then there is nothing for us to record.
  const useStored = client === "proxy" || (client === "cli" && !settings.scrier.recording_enabled);
  const key = ssh_public_key ||
    (useStored && caller.userId && findUser(db, caller.userId)?.ssh_public_key);
  if (key && command && client !== "cli") {
    throw new MusterError("invalid", '"command" cannot be run for the holder of a key', {
      hint: "Give it to your own SSH client.",
    });
  }
  if (key) return { relay: "raw", osUser, key: key.split(" ", 2).join(" ") };
  if (client !== "proxy") return { relay: "terminal", osUser };
  throw new MusterError("conflict", `${caller.name} has no stored SSH key`, {
    hint: 'Give --key, or run ssh-agent, or store one with "muster users update".',
    fields: { needs_key: true },
  });
}
