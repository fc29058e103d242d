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

/** A run, as the server received it. */
export interface StoredRun {
  envoyId: string;
  receivedAt: number;
  report: RunReport;
}

/** A run with its place in the order of arrival. */
export interface NumberedRun extends StoredRun {
  seq: number;
}

/** Where runs are kept. `of`, `latest` and `eventful` give the newest first. */
export interface RunStore {
  add(tx: Tx, run: StoredRun): void;
  of(envoyId: string, limit: number): RunReport[];
  latest(limit: number): StoredRun[];
  /** The fleet's runs that changed something or failed, among its last {@link MOST_SCANNED}. */
  eventful(limit: number): StoredRun[];
  /** Those received since a time, from one place on, oldest first. They are read as needed. */
  arrived(filter: { since: number; fromSeq: number; envoyIds?: string[] }): Iterable<NumberedRun>;
}

/** Runs that did nothing are passed over, but only so far back, so that the answer is quick. */
export const MOST_SCANNED = 1000;

export function databaseRuns(db: Reader): RunStore {
  return {
    add(tx, { envoyId, receivedAt, report }): void {
      const { id, finished_at, status } = report;
      const sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)";
      tx.run(sql, id, envoyId, receivedAt, finished_at, status, JSON.stringify(report));
    },
    of(envoyId, limit): RunReport[] {
      const sql = "SELECT report FROM runs WHERE envoy_id = ? ORDER BY seq DESC LIMIT ?";
      return db.all<{ report: string }>(sql, envoyId, limit).map(({ report }) =>
        JSON.parse(report)
      );
    },
    *arrived({ since, fromSeq, envoyIds }): Generator<NumberedRun> {
      const start = "SELECT seq FROM runs WHERE received_at >= ? ORDER BY received_at, seq LIMIT 1";
      const first = db.get<{ seq: number }>(start, since)?.seq;
      const sql = `SELECT seq, envoy_id AS envoyId, received_at AS receivedAt, report FROM runs
        WHERE seq >= ? ${envoyIds ? "AND envoy_id IN (SELECT value FROM json_each(?))" : ""}
        ORDER BY seq LIMIT 20`;
      const among = envoyIds ? [JSON.stringify(envoyIds)] : [];
      for (let next = first && Math.max(first, fromSeq); next !== undefined;) {
        const rows = db.all<Omit<NumberedRun, "report"> & { report: string }>(sql, next, ...among);
        for (const row of rows) yield { ...row, report: JSON.parse(row.report) };
        next = rows.length > 0 ? rows.at(-1)!.seq + 1 : undefined;
      }
    },
    latest: (limit) =>
      db.all<Omit<StoredRun, "report"> & { report: string }>(
        `SELECT envoy_id AS envoyId, received_at AS receivedAt, report FROM runs
          ORDER BY seq DESC LIMIT ?`,
        limit,
      ).map((row) => ({ ...row, report: JSON.parse(row.report) })),
    eventful: (limit) =>
      db.all<Omit<StoredRun, "report"> & { report: string }>(
        `SELECT envoy_id AS envoyId, received_at AS receivedAt, report FROM runs
          WHERE seq > (SELECT max(seq) FROM runs) - ?
            AND (status != 'converged' OR instr(report, '"changed":true'))
          ORDER BY seq DESC LIMIT ?`,
        MOST_SCANNED,
        limit,
      ).map((row) => ({ ...row, report: JSON.parse(row.report) })),
  };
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
