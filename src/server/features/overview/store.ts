import type { Sample } from "../../../contract/overview.ts";
import { timestamp } from "../../../lib/clock.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const overviewMigrations: Migrations = {
  owner: "overview",
  steps: [
    `CREATE TABLE fleet_samples (
       at INTEGER PRIMARY KEY,
       total INTEGER NOT NULL,
       converged INTEGER NOT NULL,
       degraded INTEGER NOT NULL,
       failed INTEGER NOT NULL,
       no_data INTEGER NOT NULL,
       offline INTEGER NOT NULL,
       changed INTEGER NOT NULL,
       diverged INTEGER NOT NULL
     ) STRICT;`,
  ],
};

const COUNTS = [
  "total",
  "converged",
  "degraded",
  "failed",
  "no_data",
  "offline",
  "changed",
  "diverged",
] as const;

export function insertSample(tx: Tx, sample: Sample): void {
  tx.run(
    "INSERT OR REPLACE INTO fleet_samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    Date.parse(sample.recorded_at),
    ...COUNTS.map((name) => sample[name]),
  );
}

export function pruneSamples(tx: Tx, before: number): void {
  tx.run("DELETE FROM fleet_samples WHERE at < ?", before);
}

export function firstSampleSince(db: Reader, since: number): number | undefined {
  return db.get<{ at: number }>(
    "SELECT at FROM fleet_samples WHERE at >= ? ORDER BY at LIMIT 1",
    since,
  )?.at;
}

/** The worst sample of each step, so that a short outage still shows in a long period. */
export function worstSamples(db: Reader, since: number, stepMs: number): Sample[] {
  return db.all<Omit<Sample, "recorded_at"> & { at: number; share: number }>(
    `SELECT *, min(1.0 * converged / total) AS share FROM fleet_samples
      WHERE at >= ? GROUP BY CAST(at / ? AS INTEGER) ORDER BY at`,
    since,
    stepMs,
  ).map(({ at, share: _share, ...counts }) => ({ recorded_at: timestamp(at), ...counts }));
}
