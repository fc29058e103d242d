import type { Role } from "../../contract/permissions.ts";

/** Who did something, as the audit chain records it. */
export interface Actor {
  name: string;
  /** The address that they came from. */
  source: string;
}

/** Who made a request. */
export interface Caller extends Actor {
  /** `undefined` for a caller who is not signed in. */
  role: Role | undefined;
  /** `undefined` for them and for the local admin. */
  userId: string | undefined;
  /** Only for a caller who is known by a session cookie. */
  sessionId?: string;
}

/** The server, acting by itself. No user can have this name, since it has a colon. */
export const SYSTEM: Actor = { name: "system:server", source: "" };

/** An envoy, as the actor of what it reports. */
export function envoyActor({ hostname, ip }: { hostname: string; ip: string }): Actor {
  return { name: `envoy:${hostname}`, source: ip };
}
