import type { RemoteSession } from "../../../contract/scrier.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const scrierMigrations: Migrations = {
  owner: "scrier",
  steps: [
    `CREATE TABLE scrier_os_users (owner TEXT PRIMARY KEY, os_user TEXT NOT NULL) STRICT;
     CREATE TABLE scrier_sessions (
       id TEXT PRIMARY KEY,
       owner TEXT NOT NULL,
       username TEXT NOT NULL,
       envoy_id TEXT NOT NULL,
       hostname TEXT NOT NULL,
       protocol TEXT NOT NULL,
       port INTEGER NOT NULL,
       relay TEXT NOT NULL,
       os_user TEXT NOT NULL,
       recorded INTEGER NOT NULL,
       created_at INTEGER NOT NULL,
       attached_at INTEGER,
       ended_at INTEGER,
       reason TEXT,
       recording_sha256 TEXT,
       recording_bytes INTEGER
     ) STRICT;
     CREATE INDEX scrier_sessions_by_owner ON scrier_sessions (owner, created_at);
     CREATE INDEX scrier_sessions_by_end ON scrier_sessions (ended_at);`,
  ],
};

type Named = "username" | "envoy_id" | "hostname" | "protocol" | "port" | "relay" | "os_user";

export interface NewSession extends Pick<RemoteSession, Named> {
  id: string;
  /** A user's id, or the name of an admin who is not a user. */
  owner: string;
  recorded: number;
  created_at: number;
}

export interface SessionRow extends NewSession {
  attached_at: number | null;
  ended_at: number | null;
  reason: string | null;
  recording_sha256: string | null;
  recording_bytes: number | null;
}

export type Recorded = NonNullable<RemoteSession["recording"]>;

interface Page {
  limit: number;
  offset: number;
}

/** `status` is that of a session which has not ended. */
export function viewOf(row: SessionRow, status: RemoteSession["status"] = "error"): RemoteSession {
  const { id, owner: _, reason, recording_sha256: sha256, recording_bytes, ...rest } = row;
  return {
    session_id: id,
    status: reason === null ? status : "error",
    ...reason === null ? {} : { error: reason },
    ...rest,
    recorded: row.recorded === 1,
    created_at: timestamp(row.created_at),
    attached_at: timestampOrNull(row.attached_at),
    ended_at: timestampOrNull(row.ended_at),
    recording: sha256 === null ? null : { sha256, bytes: recording_bytes ?? 0 },
  };
}

/** `ssh to ann@web-1:22` */
export function describeSession({ protocol, os_user, hostname, port }: NewSession): string {
  return `${protocol} to ${os_user && `${os_user}@`}${hostname}:${port}`;
}

export function insertSession(tx: Tx, row: NewSession): void {
  tx.run(
    "INSERT INTO scrier_sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, NULL)",
    ...[row.id, row.owner, row.username, row.envoy_id, row.hostname, row.protocol, row.port],
    ...[row.relay, row.os_user, row.recorded, row.created_at],
  );
}

export function markAttached(tx: Tx, id: string, now: number): void {
  tx.run("UPDATE scrier_sessions SET attached_at = ? WHERE id = ?", now, id);
}

export function markEnded(
  tx: Tx,
  id: string,
  { now, reason, recording }: { now: number; reason: string; recording: Recorded | undefined },
): void {
  tx.run(
    `UPDATE scrier_sessions SET ended_at = ?, reason = ?, recording_sha256 = ?, recording_bytes = ?
     WHERE id = ?`,
    ...[now, reason, recording?.sha256 ?? null, recording?.bytes ?? null, id],
  );
}

export function findSession(db: Reader, id: string): SessionRow | undefined {
  return db.get<SessionRow>("SELECT * FROM scrier_sessions WHERE id = ?", id);
}

export function unendedSessions(db: Reader): SessionRow[] {
  return db.all<SessionRow>("SELECT * FROM scrier_sessions WHERE ended_at IS NULL");
}

export function sessionsOf(db: Reader, owner: string, page: Page): ReturnType<typeof pageWhere> {
  return pageWhere(db, page, "owner = ?", owner);
}

export function recordedSessions(db: Reader, page: Page): ReturnType<typeof pageWhere> {
  return pageWhere(db, page, "recording_sha256 IS NOT NULL");
}

function pageWhere(
  db: Reader,
  { limit, offset }: Page,
  condition: string,
  ...values: string[]
): { rows: SessionRow[]; total: number } {
  const from = `FROM scrier_sessions WHERE ${condition}`;
  const order = "ORDER BY ended_at IS NULL DESC, created_at DESC LIMIT ? OFFSET ?";
  return {
    rows: db.all<SessionRow>(`SELECT * ${from} ${order}`, ...values, limit, offset),
    total: db.get<{ n: number }>(`SELECT count(*) AS n ${from}`, ...values)!.n,
  };
}

/** A few of the sessions that ended before a time. */
export function sessionsEndedBefore(db: Reader, before: number): string[] {
  return db.all<{ id: string }>(
    "SELECT id FROM scrier_sessions WHERE ended_at < ? LIMIT 50",
    before,
  )
    .map(({ id }) => id);
}

export function deleteSession(tx: Tx, id: string): void {
  tx.run("DELETE FROM scrier_sessions WHERE id = ?", id);
}

/** Empty when there is none. */
export function osUserOf(db: Reader, owner: string): string {
  const sql = "SELECT os_user FROM scrier_os_users WHERE owner = ?";
  return db.get<{ os_user: string }>(sql, owner)?.os_user ?? "";
}

export function saveOsUser(tx: Tx, owner: string, osUser: string): void {
  tx.run("INSERT OR REPLACE INTO scrier_os_users VALUES (?, ?)", owner, osUser);
}
