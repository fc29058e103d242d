import { type Requirement, roleMeets } from "../../../contract/permissions.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Caller } from "../caller.ts";
import type { Arrival, Handler } from "./handler.ts";

/** Finds who holds a bearer token. Throws when the token is no good. */
export type Authenticate = (token: string) => Omit<Caller, "source">;

const ANONYMOUS = { name: "system:anonymous", role: undefined, userId: undefined };

/** Lets a request in as its route's access rule says, or throws a 401 or a 403. */
export function admit(
  { route: { access }, admits }: Handler,
  { request, source }: { request: Request; source: string },
  authenticate: Authenticate,
): Arrival {
  const bearer = /^Bearer +(\S+) *$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  const anonymous = { request, bearer, caller: { ...ANONYMOUS, source } };
  if (access === "public") return anonymous;

  const requirement = typeof access === "string" ? access : access.or;
  if (requirement && bearer) {
    const caller = { ...authenticate(bearer), source };
    if (!caller.role || !roleMeets(caller.role, requirement)) throw forbidden(caller, requirement);
    return { request, bearer, caller };
  }
  if (admits?.(anonymous)) return anonymous;
  throw new MusterError("unauthenticated", "this needs a token", {
    hint: 'Send one as "Authorization: Bearer svct_...", or set MUSTER_TOKEN for the CLI.',
  });
}

function forbidden({ name, role }: Caller, requirement: Requirement): MusterError {
  const needed = requirement === "admin" ? "the admin role" : `the permission ${requirement}`;
  return new MusterError("forbidden", `this needs ${needed}, and ${name} has the role ${role}`);
}
