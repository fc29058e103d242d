import type { ApiToken } from "../../../contract/accounts.ts";
import type { Role } from "../../../contract/permissions.ts";
import { sha256 } from "../../../lib/digest.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";

/** Only the token's hash is stored. It has 192 random bits, so a fast hash is enough. */
export function insertToken(tx: Tx, token: ApiToken & { token: string }, userId: string): void {
  tx.run(
    "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?, ?)",
    token.id,
    userId,
    token.name,
    sha256(token.token),
    token.created_at,
    token.expires_at,
  );
}

/** One user's tokens, or everyone's. */
export function listTokens(db: Reader, userId: string | undefined): ApiToken[] {
  return db.all(
    `SELECT t.id, t.name, u.username AS user, t.created_at, t.expires_at
       FROM api_tokens t JOIN users u ON u.id = t.user_id
      WHERE ?1 IS NULL OR t.user_id = ?1
      ORDER BY t.created_at`,
    userId ?? null,
  );
}

interface Holder {
  userId: string;
  name: string;
  role: Role;
  expires_at: string;
}

/** Who owns a token, with the role that they have now. */
export function holderOf(db: Reader, token: string): Holder | undefined {
  return db.get(
    `SELECT u.id AS userId, u.username AS name, u.role, t.expires_at
       FROM api_tokens t JOIN users u ON u.id = t.user_id
      WHERE t.hash = ?`,
    sha256(token),
  );
}

export function deleteToken(tx: Tx, id: string): void {
  tx.run("DELETE FROM api_tokens WHERE id = ?", id);
}

/** Gives how many the user had. */
export function deleteTokensOf(tx: Tx, userId: string): number {
  return tx.run("DELETE FROM api_tokens WHERE user_id = ?", userId);
}
