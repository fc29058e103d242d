/** TOTP as RFC 6238 has it, with six digits every 30 seconds, and recovery codes. */
import { Secret, TOTP } from "otpauth";
import { sha256 } from "../../../lib/digest.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";

const RECOVERY_CODES = 10;

/** Replaces any secret that is waiting to be confirmed, and gives the new one's otpauth URL. */
export function proposeSecret(
  tx: Tx,
  userId: string,
  names: { issuer: string; label: string },
): string {
  const secret = new Secret({ size: 20 });
  tx.run("INSERT OR REPLACE INTO totp VALUES (?, ?, 0, 0)", userId, secret.base32);
  return new TOTP({ ...names, secret }).toString();
}

export function hasSecret(db: Reader, userId: string): boolean {
  return db.get("SELECT 1 FROM totp WHERE user_id = ?", userId) !== undefined;
}

/** Whether a code is right, allowing one step of clock error. It and all before it are then spent. */
export function spendTotp(tx: Tx, userId: string, { code, now }: Attempt): boolean {
  const token = bare(code);
  const row = tx.get<{ secret: string }>("SELECT secret FROM totp WHERE user_id = ?", userId);
  if (!row || !/^\d{6}$/.test(token)) return false;
  const totp = new TOTP({ secret: row.secret });
  const offset = totp.validate({ token, timestamp: now, window: 1 });
  if (offset === null) return false;
  const step = totp.counter({ timestamp: now }) + offset;
  const sql = "UPDATE totp SET spent_step = ?2 WHERE user_id = ?1 AND spent_step < ?2";
  return tx.run(sql, userId, step) > 0;
}

interface Attempt {
  code: string;
  now: number;
}

/** Takes a TOTP or a recovery code, and says which it was. */
export function spendCode(
  tx: Tx,
  userId: string,
  attempt: Attempt,
): "TOTP code" | "recovery code" | undefined {
  if (spendTotp(tx, userId, attempt)) return "TOTP code";
  const sql = "DELETE FROM recovery_codes WHERE user_id = ? AND hash = ?";
  return tx.run(sql, userId, sha256(bare(attempt.code))) > 0 ? "recovery code" : undefined;
}

/** Gives the recovery codes. Each has 80 random bits, so a fast hash is enough to store. */
export function enableTotp(tx: Tx, userId: string): string[] {
  tx.run("UPDATE totp SET enabled = 1 WHERE user_id = ?", userId);
  return Array.from({ length: RECOVERY_CODES }, () => {
    const code = bare(new Secret({ size: 10 }).base32);
    tx.run("INSERT INTO recovery_codes VALUES (?, ?)", userId, sha256(code));
    return code.match(/..../g)!.join("-");
  });
}

export function removeTotp(tx: Tx, userId: string): void {
  tx.run("DELETE FROM totp WHERE user_id = ?", userId);
}

export function recoveryCodesLeft(db: Reader, userId: string): number {
  const sql = "SELECT count(*) AS n FROM recovery_codes WHERE user_id = ?";
  return db.get<{ n: number }>(sql, userId)!.n;
}

/** People type codes with the spaces and hyphens that they are shown with, in either case. */
function bare(code: string): string {
  return code.replace(/[\s-]/g, "").toLowerCase();
}
