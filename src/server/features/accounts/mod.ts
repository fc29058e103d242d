import { api } from "../../../contract/api.ts";
import { ROLE_PERMISSIONS } from "../../../contract/permissions.ts";
import type { Clock } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import type { Authenticate } from "../../platform/http/access.ts";
import { handle } from "../../platform/http/handler.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";
import { tokenRoutes } from "./token_routes.ts";
import { holderOf } from "./token_store.ts";
import { userRoutes } from "./user_routes.ts";
import { countAdmins } from "./user_store.ts";

export { accountsMigrations } from "./migrations.ts";

interface Deps {
  db: Database;
  clock: Clock;
  log: Log;
  localAdminToken: string;
}

/** Users, their roles and their API tokens. */
export function createAccounts(deps: Deps): Feature & { authenticate: Authenticate } {
  const { db, clock, log } = deps;
  if (countAdmins(db) === 0) {
    log.warn("there is no admin user yet, so whoever reaches the API can create the first one", {
      remedy: "muster users create NAME",
    });
  }
  // Comparing hashes keeps the time taken from telling anything about the token.
  const localAdminHash = sha256(deps.localAdminToken);

  const authenticate: Authenticate = (token) => {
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

  return {
    authenticate,
    routes: [
      handle(api.whoAmI, ({ caller: { name, role } }) => (
        { username: name, role: role!, permissions: [...ROLE_PERMISSIONS[role!]] }
      )),
      ...userRoutes(deps),
      ...tokenRoutes(deps),
    ],
  };
}
