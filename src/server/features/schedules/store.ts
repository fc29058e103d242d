import type { Firing } from "../../../contract/schedules.ts";
import { timestamp } from "../../../lib/clock.ts";
import type { Schedule } from "../../../policy/tasks/schedule.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const schedulesMigrations: Migrations = {
  owner: "schedules",
  steps: [
    `CREATE TABLE schedules (
       kind TEXT NOT NULL,
       name TEXT NOT NULL,
       cron TEXT NOT NULL,
       timezone TEXT NOT NULL,
       next_at INTEGER,
       PRIMARY KEY (kind, name)
     ) STRICT;
     CREATE TABLE schedule_firings (
       seq INTEGER PRIMARY KEY,
       kind TEXT NOT NULL,
       name TEXT NOT NULL,
       due_at INTEGER NOT NULL,
       outcome TEXT NOT NULL,
       reason TEXT NOT NULL,
       run_id TEXT,
       recorded_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX schedule_firings_by_name ON schedule_firings (name, seq);
     CREATE INDEX schedule_firings_by_age ON schedule_firings (recorded_at);`,
  ],
};

export interface Entry extends Schedule, Pick<Firing, "kind" | "name"> {
  /** `null` when it will never fire again. */
  next_at: number | null;
}

export type Outcome = Pick<Firing, "outcome" | "reason" | "runId">;

export function allEntries(db: Reader): Entry[] {
  return db.all("SELECT * FROM schedules ORDER BY name, kind");
}

export function saveEntry(tx: Tx, { kind, name, cron, timezone, next_at }: Entry): void {
  const sql = "INSERT OR REPLACE INTO schedules VALUES (?, ?, ?, ?, ?)";
  tx.run(sql, kind, name, cron, timezone, next_at);
}

export function deleteEntry(tx: Tx, { kind, name }: Entry): void {
  tx.run("DELETE FROM schedules WHERE kind = ? AND name = ?", kind, name);
}

/** Records what came of the firing that an entry is due for. */
export function addFiring(
  tx: Tx,
  { kind, name, next_at }: Entry,
  { outcome, reason, runId, now }: Outcome & { now: number },
): void {
  const sql = "INSERT INTO schedule_firings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)";
  tx.run(sql, kind, name, next_at, outcome, reason, runId, now);
}

/** Newest first. */
export function listFirings(
  db: Reader,
  { name, kind, limit }: { name?: string; kind?: string; limit: number },
): Firing[] {
  return db.all<Omit<Firing, "dueAt"> & { dueAt: number }>(
    `SELECT kind, name, due_at AS dueAt, outcome, reason, run_id AS runId FROM schedule_firings
      WHERE ${name === undefined ? "?1 IS NULL" : "name = ?1"} AND kind = ifnull(?2, kind)
      ORDER BY seq DESC LIMIT ?3`,
    ...[name ?? null, kind ?? null, limit],
  ).map((row) => ({ ...row, dueAt: timestamp(row.dueAt) }));
}

export function pruneFirings(tx: Tx, before: number): number {
  const some = "SELECT seq FROM schedule_firings WHERE recorded_at < ? LIMIT 500";
  return tx.run(`DELETE FROM schedule_firings WHERE seq IN (${some})`, before);
}
