import { api } from "../../../contract/api.ts";
import { MusterError } from "../../../lib/errors.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { CredentialDeps } from "./deps.ts";
import { hashPassword, passwordMatches } from "./password.ts";
import { deleteTokensOf } from "./token_store.ts";
import * as store from "./user_store.ts";

export function passwordRoutes({ db, sessions, throttle }: CredentialDeps): Handler[] {
  return [
    handle(api.changePassword, async ({ body, caller }) => {
      const { id, username } = store.ownPasswordUser(db, caller);
      const wrong = new MusterError("invalid", '"current_password" is wrong');
      const pardon = throttle.password(username, caller.source);
      const old = store.passwordHashOf(db, id);
      if (!await passwordMatches(body.current_password, old)) throw wrong;
      pardon();
      const hash = await hashPassword(body.new_password);
      return db.write((tx) => {
        // An admin's reset that came meanwhile must stand.
        if (store.passwordHashOf(tx, id) !== old) throw wrong;
        store.setPasswordHash(tx, id, hash);
        sessions.endAll(tx, id, { except: caller.sessionId });
        tx.audit(caller, "user.password_change", username);
        return { changed: true as const };
      });
    }),

    handle(api.resetPassword, async ({ params, body: { password, revoke_tokens }, caller }) => {
      const hash = await hashPassword(password);
      return db.write((tx) => {
        const { id, username } = store.requirePassword(store.requireUser(tx, params.id));
        store.setPasswordHash(tx, id, hash);
        sessions.endAll(tx, id);
        const tokens_revoked = revoke_tokens ? deleteTokensOf(tx, id) : 0;
        tx.audit(caller, "user.password_reset", username, { tokens_revoked });
        return { id, reset: true as const, tokens_revoked };
      });
    }),
  ];
}
