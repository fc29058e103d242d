/** Tokens that the server makes by itself, each for one host that it is installing. */
import { timestamp } from "../../../lib/clock.ts";
import { randomToken } from "../../../lib/signing.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import { TOKEN_PREFIX } from "./admission.ts";
import { deleteToken, insertToken, usesLeft } from "./token_store.ts";

export function issueHostToken(
  tx: Tx,
  { hostname, by, now, expiresAt }: { hostname: string; by: Actor; now: number; expiresAt: number },
): { id: string; token: string } {
  const [id, token, expires_at] = [
    crypto.randomUUID(),
    randomToken(TOKEN_PREFIX),
    timestamp(expiresAt),
  ];
  const terms = { pattern: hostname, uses: 1, uses_left: 1, replace: false, expires_at };
  insertToken(tx, { id, ...terms, created_by: by.name, created_at: timestamp(now) }, token);
  tx.audit(by, "enroll_token.create", `1 use for ${hostname} until ${expires_at}`, {
    id,
    replace: false,
  });
  return { id, token };
}

export function tokenWasUsed(db: Reader, id: string | undefined): boolean {
  return id !== undefined && usesLeft(db, id) === 0;
}

export function withdrawToken(tx: Tx, id: string | undefined): void {
  if (id !== undefined) deleteToken(tx, id);
}
