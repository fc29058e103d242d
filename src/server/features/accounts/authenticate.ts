import { API_TOKEN_PREFIX } from "../../../contract/accounts.ts";
import { BACKGROUND_HEADER, SESSION_COOKIE } from "../../../contract/sign_in.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Authenticate } from "../../platform/http/access.ts";
import { readCookie } from "../../platform/http/cookies.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";
import type { CredentialDeps } from "./deps.ts";
import { proxiedCaller } from "./proxy.ts";
import { holderOf } from "./token_store.ts";

/** Everyone's name under `auth.method: none`. No user can have it, since it has a colon. */
const UNCHECKED = "system:unauthenticated";

/** A token counts first, under any `auth.method`. Without one, the method decides. */
export function authenticator(deps: CredentialDeps, localAdminToken: string): Authenticate {
  const { db, auth, sessions, clock } = deps;
  // Comparing hashes keeps the time taken from telling anything about the token.
  const localAdminHash = sha256(localAdminToken);

  const byToken = (token: string): Omit<Caller, "source"> => {
    if (sha256(token) === localAdminHash) {
      return { name: LOCAL_ADMIN, role: "admin", userId: undefined };
    }
    const holder = holderOf(db, token);
    if (!holder) throw new MusterError("unauthenticated", "the token is unknown or was revoked");
    const { expires_at, ...caller } = holder;
    if (Date.parse(expires_at) <= clock()) {
      throw new MusterError("unauthenticated", `the token expired at ${expires_at}`);
    }
    return caller;
  };

  return (arrival) => {
    const { request, bearer, caller: { source } } = arrival;
    // A proxy may pass on a token of its own provider's, which means nothing here.
    const foreign = auth.method === "proxy" && !bearer?.startsWith(API_TOKEN_PREFIX);
    if (bearer && !foreign) return { ...byToken(bearer), source };
    if (auth.method === "none") {
      return { name: UNCHECKED, role: "admin", userId: undefined, source };
    }
    if (auth.method === "proxy") return proxiedCaller(deps, arrival);
    const cookie = readCookie(request, SESSION_COOKIE);
    const holder = cookie && sessions.holderOf(cookie, { active: !isBackground(request) });
    return holder ? { ...holder, source } : undefined;
  };
}

/** A browser opens and reopens event streams with nobody at it. */
function isBackground({ headers }: Request): boolean {
  return headers.has(BACKGROUND_HEADER) || headers.get("accept") === "text/event-stream";
}
