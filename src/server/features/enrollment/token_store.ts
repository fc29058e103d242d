import type { EnrollToken } from "../../../contract/enrollment.ts";
import { sha256 } from "../../../lib/digest.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const enrollmentMigrations: Migrations = {
  owner: "enrollment",
  steps: [
    `CREATE TABLE enroll_tokens (
       id TEXT PRIMARY KEY,
       hash TEXT NOT NULL UNIQUE,
       pattern TEXT NOT NULL,
       uses INTEGER NOT NULL,
       uses_left INTEGER NOT NULL CHECK (uses_left >= 0),
       may_replace INTEGER NOT NULL,
       created_by TEXT NOT NULL,
       created_at TEXT NOT NULL,
       expires_at TEXT NOT NULL
     ) STRICT;`,
  ],
};

const SELECT = `
  SELECT id, pattern, uses, uses_left, may_replace, created_by, created_at, expires_at
    FROM enroll_tokens`;

type Row = Omit<EnrollToken, "replace"> & { may_replace: number };

function fromRow({ may_replace, ...rest }: Row): EnrollToken {
  return { ...rest, replace: may_replace === 1 };
}

/** Only the hash of `secret` is stored. */
export function insertToken(tx: Tx, token: EnrollToken, secret: string): void {
  tx.run(
    "INSERT INTO enroll_tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    token.id,
    sha256(secret),
    token.pattern,
    token.uses,
    token.uses_left,
    Number(token.replace),
    token.created_by,
    token.created_at,
    token.expires_at,
  );
}

export function findToken(db: Reader, secret: string): EnrollToken | undefined {
  const row = db.get<Row>(`${SELECT} WHERE hash = ?`, sha256(secret));
  return row && fromRow(row);
}

export function usableTokens(db: Reader, now: string): EnrollToken[] {
  return db.all<Row>(`${SELECT} WHERE uses_left > 0 AND expires_at > ? ORDER BY created_at`, now)
    .map(fromRow);
}

export function usesLeft(db: Reader, id: string): number | undefined {
  return db.get<Row>(`${SELECT} WHERE id = ?`, id)?.uses_left;
}

export function spendToken(tx: Tx, id: string): void {
  tx.run("UPDATE enroll_tokens SET uses_left = uses_left - 1 WHERE id = ?", id);
}

export function refundToken(tx: Tx, id: string): void {
  tx.run("UPDATE enroll_tokens SET uses_left = uses_left + 1 WHERE id = ?", id);
}

/** Says whether there was such a token. */
export function deleteToken(tx: Tx, id: string): boolean {
  return tx.run("DELETE FROM enroll_tokens WHERE id = ?", id) > 0;
}
