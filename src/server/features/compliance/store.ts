import type { ComplianceDay, FrameworkSummary, GrcPush } from "../../../contract/compliance.ts";
import type { Sample } from "../../../contract/overview.ts";
import { dateOf } from "../../../lib/clock.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const complianceMigrations: Migrations = {
  owner: "compliance",
  steps: [
    `CREATE TABLE convergence_days (date TEXT PRIMARY KEY, sample TEXT NOT NULL) STRICT;
     CREATE TABLE compliance_days (
       framework TEXT NOT NULL,
       date TEXT NOT NULL,
       total INTEGER NOT NULL,
       counts TEXT NOT NULL,
       PRIMARY KEY (framework, date)
     ) STRICT, WITHOUT ROWID;
     CREATE TABLE grc_pushes (
       name TEXT PRIMARY KEY,
       attempted_at TEXT NOT NULL,
       delivered_at TEXT,
       error TEXT NOT NULL
     ) STRICT;`,
  ],
};

/** A later snapshot of a day replaces an earlier one. */
export function saveDay(tx: Tx, sample: Sample, frameworks: readonly FrameworkSummary[]): void {
  const date = sample.recorded_at.slice(0, 10);
  tx.run("INSERT OR REPLACE INTO convergence_days VALUES (?, ?)", date, JSON.stringify(sample));
  for (const { slug, total, counts } of frameworks) {
    const sql = "INSERT OR REPLACE INTO compliance_days VALUES (?, ?, ?, ?)";
    tx.run(sql, slug, date, total, JSON.stringify(counts));
  }
}

/** Deletes the days that ended before a time, and gives how many rows that was. */
export function pruneDays(tx: Tx, before: number): number {
  const from = (table: string): number =>
    tx.run(`DELETE FROM ${table} WHERE date < ?`, dateOf(Math.max(0, before)));
  return from("convergence_days") + from("compliance_days");
}

/** From the date `from` up to, and without, the date `before`. Oldest first. */
export interface Dates {
  from: string;
  before: string;
}

export function convergenceDays(db: Reader, { from, before }: Dates): Sample[] {
  const sql = "SELECT sample FROM convergence_days WHERE date >= ? AND date < ? ORDER BY date";
  return db.all<{ sample: string }>(sql, from, before).map(({ sample }) => JSON.parse(sample));
}

export function complianceDays(db: Reader, slug: string, { from, before }: Dates): ComplianceDay[] {
  return db.all<Omit<ComplianceDay, "counts"> & { counts: string }>(
    `SELECT date, total, counts FROM compliance_days
      WHERE framework = ? AND date >= ? AND date < ? ORDER BY date`,
    slug,
    from,
    before,
  ).map((row) => ({ ...row, counts: JSON.parse(row.counts) }));
}

export type PushRecord = Pick<GrcPush, "attempted_at" | "delivered_at" | "error">;

export function lastPush(db: Reader, name: string): PushRecord {
  return db.get("SELECT attempted_at, delivered_at, error FROM grc_pushes WHERE name = ?", name) ??
    { attempted_at: null, delivered_at: null, error: "" };
}

export function savePush(
  tx: Tx,
  name: string,
  { attempted_at, delivered_at, error }: PushRecord,
): void {
  tx.run(
    "INSERT OR REPLACE INTO grc_pushes VALUES (?, ?, ?, ?)",
    name,
    attempted_at,
    delivered_at,
    error,
  );
}
