import type { RiskDay } from "../../../contract/risk.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const riskMigrations: Migrations = {
  owner: "risk",
  steps: [
    `CREATE TABLE risk_days (date TEXT PRIMARY KEY, posture TEXT NOT NULL) STRICT;
     CREATE TABLE cve_ratings (id TEXT PRIMARY KEY, cvss REAL, fetched_at INTEGER NOT NULL) STRICT;
     CREATE TABLE risk_watch (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       hardening_index INTEGER,
       critical_cves TEXT NOT NULL
     ) STRICT;`,
  ],
};

/** Replaces an earlier snapshot of that day, and drops the days before `keepFrom`. */
export function saveDay(tx: Tx, { date, ...posture }: RiskDay, keepFrom: string): void {
  tx.run("INSERT OR REPLACE INTO risk_days VALUES (?, ?)", date, JSON.stringify(posture));
  tx.run("DELETE FROM risk_days WHERE date < ?", keepFrom);
}

/** Oldest first. */
export function daysBetween(db: Reader, from: string, before: string): RiskDay[] {
  const sql = "SELECT * FROM risk_days WHERE date >= ? AND date < ? ORDER BY date";
  return db.all<{ date: string; posture: string }>(sql, from, before)
    .map(({ date, posture }) => ({ date, ...JSON.parse(posture) }));
}

export interface Rating {
  id: string;
  /** `null` for a CVE that the NVD has not scored. */
  cvss: number | null;
  fetched_at: number;
}

export function loadRatings(db: Reader): Map<string, Rating> {
  return new Map(db.all<Rating>("SELECT * FROM cve_ratings").map((rating) => [rating.id, rating]));
}

export function saveRating(tx: Tx, { id, cvss, fetched_at }: Rating): void {
  tx.run("INSERT OR REPLACE INTO cve_ratings VALUES (?, ?, ?)", id, cvss, fetched_at);
}

/** What was last told of a host, so that only news is told next. */
export interface Watch {
  hardeningIndex: number | null;
  criticalCves: string[];
}

export function findWatch(db: Reader, envoyId: string): Watch {
  const sql = "SELECT * FROM risk_watch WHERE envoy_id = ?";
  const row = db.get<{ hardening_index: number | null; critical_cves: string }>(sql, envoyId);
  return {
    hardeningIndex: row?.hardening_index ?? null,
    criticalCves: JSON.parse(row?.critical_cves ?? "[]"),
  };
}

export function saveWatch(tx: Tx, envoyId: string, { hardeningIndex, criticalCves }: Watch): void {
  const sql = "INSERT OR REPLACE INTO risk_watch VALUES (?, ?, ?)";
  tx.run(sql, envoyId, hardeningIndex, JSON.stringify(criticalCves));
}
