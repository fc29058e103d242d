/** What the server and an envoy say to each other about remote sessions. */
import { z } from "zod/v4";
import { notice, question } from "./stream_kinds.ts";

export const osUserName = z.string().max(64).regex(
  /^[A-Za-z_][\w.@-]*$/,
  "must be the name of a user on the hosts",
);

/** A key's type and its data, with no options or comment. */
const bareKey = z.string().max(16384).regex(/^(ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]+=*$/);

/** Sent on connecting. Until it comes, an envoy allows no port. */
export const scrierPortsNotice = notice("scrier.ports", z.object({ ports: z.array(z.int()) }));

const tunnelOrder = z.object({
  session: z.uuid(),
  port: z.int().min(1).max(65535),
  login: z.object({ user: osUserName, key: bareKey }).optional(),
});
export type TunnelOrder = z.output<typeof tunnelOrder>;

/** The envoy connects to the port, lends the key, and calls `Tunnel`. */
export const tunnelQuestion = question("scrier.open", { asked: tunnelOrder, answer: z.object({}) });

/** The session has logged in, so its key can go. */
export const keyUsedNotice = notice("scrier.key_used", z.object({ session: z.string() }));
