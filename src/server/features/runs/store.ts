import type { RunReport } from "../../../contract/runs.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const runsMigrations: Migrations = {
  owner: "runs",
  steps: [
    `CREATE TABLE runs (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL,
       envoy_id TEXT NOT NULL REFERENCES envoys,
       received_at INTEGER NOT NULL,
       finished_at TEXT NOT NULL,
       status TEXT NOT NULL,
       report TEXT NOT NULL
     ) STRICT;
     CREATE INDEX runs_by_envoy ON runs (envoy_id, seq);
     CREATE INDEX runs_by_age ON runs (received_at);`,
  ],
};

export function insertRun(
  tx: Tx,
  report: RunReport,
  { envoyId, now }: { envoyId: string; now: number },
): void {
  tx.run(
    "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)",
    report.id,
    envoyId,
    now,
    report.finished_at,
    report.status,
    JSON.stringify(report),
  );
}

/** Newest first. */
export function listRuns(db: Reader, envoyId: string, limit: number): RunReport[] {
  const sql = "SELECT report FROM runs WHERE envoy_id = ? ORDER BY seq DESC LIMIT ?";
  return db.all<{ report: string }>(sql, envoyId, limit).map(({ report }) => JSON.parse(report));
}

/** Deletes some of the runs received before a time, but no envoy's latest. Gives how many. */
export function pruneRuns(tx: Tx, before: number): number {
  return tx.run(
    `DELETE FROM runs WHERE seq IN (
       SELECT seq FROM runs old
        WHERE received_at < ?
          AND EXISTS (SELECT 1 FROM runs WHERE envoy_id = old.envoy_id AND seq > old.seq)
        LIMIT 500)`,
    before,
  );
}
