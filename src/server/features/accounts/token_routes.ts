import { API_TOKEN_PREFIX, type User } from "../../../contract/accounts.ts";
import { api } from "../../../contract/api.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { parseDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { randomToken } from "../../../lib/signing.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Database } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { deleteToken, insertToken, listTokens } from "./token_store.ts";
import { findUser, requireUser } from "./user_store.ts";

export function tokenRoutes({ db, clock }: { db: Database; clock: Clock }): Handler[] {
  const revoke = (caller: Caller, ownerId: string | undefined, id: string) =>
    db.write((tx) => {
      const token = listTokens(tx, ownerId).find((own) => own.id === id);
      if (!token) {
        throw new MusterError("notFound", `that account has no token with the id "${id}"`);
      }
      deleteToken(tx, id);
      tx.audit(caller, "token.revoke", `"${token.name}" of ${token.user}`, { id });
      return { id, revoked: true as const };
    });

  return [
    handle(api.createApiToken, ({ body, caller }) =>
      db.write((tx) => {
        const owner = ownerFor(tx, caller, body.user);
        const now = clock();
        const created = {
          id: crypto.randomUUID(),
          name: body.name,
          user: owner.username,
          token: randomToken(API_TOKEN_PREFIX),
          created_at: timestamp(now),
          expires_at: timestamp(now + parseDuration(body.expires_in)!),
        };
        insertToken(tx, created, owner.id);
        tx.audit(caller, "token.create", `"${body.name}" for ${owner.username}`, {
          id: created.id,
        });
        return created;
      })),

    handle(api.listApiTokens, ({ caller }) => ({ tokens: listTokens(db, caller.userId) })),

    handle(api.revokeApiToken, ({ params, caller }) => revoke(caller, caller.userId, params.id)),

    handle(api.listUserTokens, ({ params }) => (
      { tokens: listTokens(db, requireUser(db, params.id).id) }
    )),

    handle(
      api.revokeUserToken,
      ({ params, caller }) => revoke(caller, requireUser(db, params.id).id, params.token),
    ),
  ];
}

function ownerFor(db: Reader, caller: Caller, named: string | undefined): User {
  const reference = named || caller.userId;
  if (!reference) {
    throw new MusterError("invalid", '"user" is required: the local admin owns no tokens');
  }
  const owner = findUser(db, reference);
  if (caller.userId && owner?.id !== caller.userId) {
    throw new MusterError("forbidden", "only the local admin can create a token for someone else");
  }
  if (!owner) throw new MusterError("invalid", `"user" must be a user, and "${named}" is not one`);
  return owner;
}
