import type { User } from "../../../contract/accounts.ts";
import { api } from "../../../contract/api.ts";
import { ROLE_PERMISSIONS } from "../../../contract/permissions.ts";
import { type Self, SESSION_COOKIE } from "../../../contract/sign_in.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { clearCookie } from "../../platform/http/cookies.ts";
import { type Context, handle, type Handler } from "../../platform/http/handler.ts";
import type { CredentialDeps } from "./deps.ts";
import { passwordMatches } from "./password.ts";
import { recoveryCodesLeft, spendCode } from "./second_factor.ts";
import { CODE_HINT, WRONG_CODE } from "./totp_routes.ts";
import { findUser, findUserNamed, passwordHashOf } from "./user_store.ts";

export function sessionRoutes(deps: CredentialDeps): Handler[] {
  const { db, sessions } = deps;
  return [
    handle(api.login, async (context) => {
      const { id, username, role } = await signIn(deps, context);
      return describe(db, { ...context.caller, userId: id, name: username, role });
    }),

    handle(api.logout, ({ caller, cookies }) => {
      const { userId, sessionId, name } = caller;
      if (!userId || !sessionId) return { signed_out: false };
      db.write((tx) => {
        sessions.end(tx, userId, sessionId);
        tx.audit(caller, "auth.logout", name);
      });
      clearCookie({ cookies }, SESSION_COOKIE);
      return { signed_out: true };
    }),

    handle(api.whoAmI, ({ caller }) => describe(db, caller)),

    handle(api.listSessions, ({ caller: { userId, sessionId } }) => (
      { sessions: userId ? sessions.list(userId, sessionId) : [] }
    )),

    handle(api.endSession, ({ params: { id }, caller }) =>
      db.write((tx) => {
        if (!sessions.end(tx, caller.userId ?? "", id)) {
          throw new MusterError("notFound", `you have no session with the id "${id}"`);
        }
        tx.audit(caller, "auth.logout", `${caller.name}, from another session`);
        return { id, ended: true as const };
      })),
  ];
}

async function signIn(
  { db, auth, sessions, throttle, clock }: CredentialDeps,
  context: Context<typeof api.login>,
): Promise<User> {
  if (auth.method !== "basic") {
    throw new MusterError("forbidden", `passwords are off, because auth.method is ${auth.method}`, {
      hint: 'For the CLI, make a token in the console and give it to "muster login --token-stdin".',
    });
  }
  const { body: { username, password, code }, caller } = context;
  const pardon = throttle.password(username.trim(), caller.source);
  const named = findUserNamed(db, username.trim());
  const hash = named && passwordHashOf(db, named.id);
  const matches = await passwordMatches(password, hash);

  // Read again, because the account may have changed while the hash was computed.
  const user = named && findUser(db, named.id);
  const noteFailure = (what: string): void => {
    // A name that is nobody's is not recorded, since it is often a password in the wrong field.
    const summary = user ? `${user.username}: wrong ${what}` : "an unknown name";
    db.write((tx) => tx.audit(caller, "auth.login_failed", summary));
  };
  if (!user || !matches || passwordHashOf(db, user.id) !== hash) {
    noteFailure("password");
    throw new MusterError("unauthenticated", "the username or the password is wrong");
  }

  const fields = { code_required: true };
  if (user.totp_enabled && !code) {
    pardon();
    throw new MusterError("unauthenticated", 'this account needs a "code" as well', { fields });
  }
  const pardonCode = user.totp_enabled ? throttle.code(user.id) : undefined;
  const admitted = db.write((tx) => {
    const second = user.totp_enabled && spendCode(tx, user.id, { code: code!, now: clock() });
    if (second === undefined) return false;
    sessions.start(tx, user.id, context);
    const summary = `${user.username}, with a password${second ? ` and a ${second}` : ""}`;
    tx.audit({ name: user.username, source: caller.source }, "auth.login", summary);
    return true;
  });
  if (!admitted) {
    noteFailure("code");
    throw new MusterError("unauthenticated", WRONG_CODE, { hint: CODE_HINT, fields });
  }
  pardon();
  pardonCode?.();
  return user;
}

function describe(db: Reader, { userId, name, role }: Caller): Self {
  const user = userId ? findUser(db, userId) : undefined;
  return {
    id: userId ?? "",
    username: name,
    display_name: user?.display_name ?? "",
    email: user?.email ?? "",
    role: role!,
    permissions: [...ROLE_PERMISSIONS[role!]],
    auth_method: user?.auth_method ?? "",
    totp_enabled: user?.totp_enabled ?? false,
    recovery_codes_left: user ? recoveryCodesLeft(db, user.id) : 0,
  };
}
