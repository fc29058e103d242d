import type { z } from "zod/v4";
import { parseAddress } from "../../../lib/address.ts";
import { choice, durationOfAtLeast, listOf, parsed, section } from "../../../lib/scalars.ts";

export const peersSettings = section({
  role: choice(["primary", "peer"]).prefault("primary").describe(
    "`peer` is a standby. A promotion or a stepping down outlasts restarts, until this is edited.",
  ),
  servers: listOf(section({
    addr: parsed(
      "a host and a port, such as b.example.org:8443",
      (text) => parseAddress(text)?.host ? text : undefined,
    ),
    pubkey: parsed(
      'an Ed25519 key in hex, as "muster peer key" prints it',
      (text) => /^(?:ed25519:)?([0-9a-f]{64})$/i.exec(text)?.[1]?.toLowerCase(),
    ),
    sync_interval: durationOfAtLeast("100ms").prefault("10s"),
  })).prefault([]).describe(
    "The other servers, each with the address of its API, its key, and how often it is asked " +
      '(default 10s): `[{ addr: "b.example.org:8443", pubkey: HEX, sync_interval: 10s }]`.',
  ),
});

export function checkPeers(
  { peers, secrets }: { peers: z.output<typeof peersSettings>; secrets: { backend: string } },
  context: z.RefinementCtx,
): void {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: "custom", path: ["peers", key], message });
  const { role, servers } = peers;
  if (role === "peer" && servers.length === 0) refuse("role", "needs a primary in peers.servers");
  if (servers.length > 0 && secrets.backend !== "local") {
    refuse("servers", "needs the local secrets backend");
  }
  if (new Set(servers.map(({ pubkey }) => pubkey)).size < servers.length) {
    refuse("servers", "names one key twice");
  }
}
