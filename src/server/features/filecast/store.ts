import type { Blob, Delivery } from "../../../contract/swarm.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const filecastMigrations: Migrations = {
  owner: "filecast",
  steps: [
    `CREATE TABLE filecast_payloads (
       sha256 TEXT PRIMARY KEY,
       chunks_sha256 TEXT NOT NULL,
       size INTEGER NOT NULL,
       name TEXT NOT NULL,
       target TEXT NOT NULL,
       dest TEXT,
       mode INTEGER NOT NULL,
       serial INTEGER NOT NULL,
       created_by TEXT NOT NULL,
       created_at INTEGER NOT NULL,
       revoked_at INTEGER
     ) STRICT;
     CREATE TABLE filecast_recipients (
       sha256 TEXT NOT NULL REFERENCES filecast_payloads ON DELETE CASCADE,
       envoy_id TEXT NOT NULL REFERENCES envoys,
       serial INTEGER NOT NULL,
       dest TEXT,
       mode INTEGER NOT NULL,
       state TEXT NOT NULL,
       error TEXT NOT NULL,
       PRIMARY KEY (sha256, envoy_id)
     ) STRICT, WITHOUT ROWID;`,
  ],
};

/** A payload, as it was last distributed. */
export interface Distribution extends Blob {
  name: string;
  target: string;
  dest: string | null;
  mode: number;
  serial: number;
  created_by: string;
  created_at: number;
  revoked_at: number | null;
}

/** What one envoy was sent. Its `bytes` and `unreachable` are not stored. */
export interface Consignment extends Omit<Delivery, "sha256"> {
  dest: string | null;
  mode: number;
}

export interface Cast {
  distribution: Distribution;
  /** By envoy. */
  recipients: Map<string, Consignment>;
}

/** By digest. */
export function loadCasts(db: Reader): Map<string, Cast> {
  const casts = new Map<string, Cast>(
    db.all<Distribution>("SELECT * FROM filecast_payloads")
      .map((row) => [row.sha256, { distribution: { ...row }, recipients: new Map() }]),
  );
  type Row = Consignment & { sha256: string; envoy_id: string };
  for (const { sha256, envoy_id, ...own } of db.all<Row>("SELECT * FROM filecast_recipients")) {
    const { distribution: { size }, recipients } = casts.get(sha256)!;
    recipients.set(envoy_id, {
      ...own,
      bytes: own.state === "complete" ? size : 0,
      unreachable: 0,
    });
  }
  return casts;
}

export function saveDistribution(tx: Tx, own: Distribution): void {
  tx.run(
    `INSERT INTO filecast_payloads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
     ON CONFLICT DO UPDATE SET name = ?4, target = ?5, dest = ?6, mode = ?7, serial = ?8,
       created_by = ?9, created_at = ?10, revoked_at = ?11`,
    ...[own.sha256, own.chunks_sha256, own.size, own.name, own.target, own.dest, own.mode],
    ...[own.serial, own.created_by, own.created_at, own.revoked_at],
  );
}

export function saveRecipient(
  tx: Tx,
  { sha256, envoyId }: { sha256: string; envoyId: string },
  own: Consignment,
): void {
  const row = [sha256, envoyId, own.serial, own.dest, own.mode, own.state, own.error];
  tx.run("INSERT OR REPLACE INTO filecast_recipients VALUES (?, ?, ?, ?, ?, ?, ?)", ...row);
}

export function deletePayload(tx: Tx, sha256: string): void {
  tx.run("DELETE FROM filecast_payloads WHERE sha256 = ?", sha256);
}
