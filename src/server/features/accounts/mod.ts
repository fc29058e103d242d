import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MINUTE } from "../../../lib/duration.ts";
import { certificateFingerprint } from "../../../lib/fingerprint.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import type { Authenticate } from "../../platform/http/access.ts";
import { handle } from "../../platform/http/handler.ts";
import { localAdminToken } from "../../platform/local_admin.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { authenticator } from "./authenticate.ts";
import { judgeAccounts } from "./check.ts";
import { OidcProvider } from "./oidc.ts";
import { signInWithClaims } from "./oidc_users.ts";
import { accountsPages } from "./pages/mod.ts";
import { passwordRoutes } from "./password_routes.ts";
import { sessionRoutes } from "./session_routes.ts";
import { Sessions } from "./sessions.ts";
import { Throttle } from "./throttle.ts";
import { tokenRoutes } from "./token_routes.ts";
import { totpRoutes } from "./totp_routes.ts";
import { userRoutes } from "./user_routes.ts";
import { countAdmins } from "./user_store.ts";

export { createFirstAdmin } from "./first_admin.ts";
export { accountsMigrations } from "./migrations.ts";
export { findUser, listUsers } from "./user_store.ts";

interface Deps {
  root: string;
  db: Database;
  settings: Pick<Settings, "auth">;
  apiUrl: string;
  /** The fleet's authority, in PEM. */
  ca: string;
  clock: Clock;
  log: Log;
}

/** Users, their roles, and the ways in which they prove who they are. */
export function createAccounts(
  { root, db, settings: { auth }, apiUrl, ca, clock, log }: Deps,
): Feature & { authenticate: Authenticate } {
  if (auth.method === "none") {
    log.warn("auth.method is none, so everyone on this machine is an admin");
  } else if (countAdmins(db) === 0) {
    log.warn("there is no admin user yet, so whoever reaches the API can create the first one", {
      remedy: `muster users create NAME${auth.method === "basic" ? `, or open ${apiUrl}` : ""}`,
    });
  }
  const [sessions, throttle] = [new Sessions(db, auth, clock), new Throttle(clock)];
  const deps = { db, auth, sessions, throttle, clock };

  return {
    authenticate: authenticator(deps, localAdminToken(root)),
    checks: [{ name: "accounts", scope: "server", run: () => judgeAccounts(db, auth) }],
    routes: [
      ...sessionRoutes(deps),
      ...passwordRoutes(deps),
      ...totpRoutes(deps, `Muster ${new URL(apiUrl).hostname.replace(/^\[.*/, "")}`.trim()),
      ...userRoutes(deps),
      ...tokenRoutes(deps),
      handle(api.recordEmergencyAccess, ({ body: { reason }, caller }) => {
        db.write((tx) => tx.audit(caller, "emergency_access", reason, { reason }));
        log.warn("emergency access was recorded", { by: caller.name, reason });
        return { status: "recorded" as const };
      }),
    ],
    pages: accountsPages({
      method: auth.method,
      awaitsFirstAdmin: () => countAdmins(db) === 0,
      oidc: auth.method !== "oidc" ? undefined : {
        provider: new OidcProvider(auth.oidc, { root, apiUrl }),
        signIn: (claims, arrival) => signInWithClaims(deps, claims, arrival),
      },
      loginCommand: `muster login ${apiUrl} --ca-fingerprint ${certificateFingerprint(ca)}`,
    }),
    run: (signal) =>
      repeat({ name: "forgetting ended sessions", everyMs: 5 * MINUTE, log, signal }, () => {
        sessions.sweep();
        throttle.sweep();
      }),
  };
}
