import { type Requirement, roleMeets } from "../../../contract/permissions.ts";
import type { Route } from "../../../contract/route.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Caller } from "../caller.ts";
import type { Arrival, Handler } from "./handler.ts";

/** Finds who made a request. It gives nothing without credentials, and throws for bad ones. */
export type Authenticate = (arrival: Arrival) => Caller | undefined;

/** A request from someone who is not known yet. */
export function arrive(request: Request, source: string): Arrival {
  return {
    request,
    bearer: /^Bearer +(\S+) *$/i.exec(request.headers.get("authorization") ?? "")?.[1],
    caller: { name: "system:anonymous", role: undefined, userId: undefined, source },
    cookies: [],
  };
}

/** Lets a request in as its route's access rule says, or throws a 401 or a 403. */
export function admit(
  { route: { access }, admits, forbade }: Omit<Handler, "route" | "respond"> & {
    route: Pick<Route, "access">;
  },
  anonymous: Arrival,
  authenticate: Authenticate,
): Arrival {
  if (access === "public") return anonymous;
  const requirement = typeof access === "string" ? access : access.or;
  const caller = requirement && authenticate(anonymous);
  if (requirement && caller) {
    if (caller.role && roleMeets(caller.role, requirement)) return { ...anonymous, caller };
    const refusal = forbidden(caller, requirement);
    forbade?.(caller, refusal);
    throw refusal;
  }
  if (admits?.(anonymous)) return anonymous;
  if (typeof access !== "string" && !access.or) {
    throw new MusterError(
      "unauthenticated",
      `this is not for users, and admits only: ${access.admits}`,
    );
  }
  throw new MusterError("unauthenticated", "this needs a token or a session", {
    hint: 'Send "Authorization: Bearer svct_...". For the CLI, run "muster login".',
  });
}

export function forbidden({ name, role }: Caller, requirement: Requirement): MusterError {
  const needed = requirement === "admin" ? "the admin role" : `the permission ${requirement}`;
  return new MusterError("forbidden", `this needs ${needed}, and ${name} has the role ${role}`);
}
