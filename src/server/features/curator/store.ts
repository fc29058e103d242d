import {
  type CatalogEntry,
  catalogEntry,
  type S3Credential,
} from "../../../contract/swarm_curator.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const curatorMigrations: Migrations = {
  owner: "curator",
  steps: [
    `CREATE TABLE curator_artifacts (
       id TEXT PRIMARY KEY,
       entry TEXT NOT NULL,
       uploaded INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE curator_blocked (id TEXT PRIMARY KEY) STRICT;
     CREATE TABLE curator_s3_credentials (
       access_key_id TEXT PRIMARY KEY,
       name TEXT NOT NULL,
       scope TEXT NOT NULL,
       created_at TEXT NOT NULL
     ) STRICT;`,
  ],
};

export interface Listed {
  entry: CatalogEntry;
  /** It came through S3, so the server signs for it and keeps its files. */
  uploaded: boolean;
}

export function loadArtifacts(db: Reader): Map<string, Listed> {
  const rows = db.all<{ id: string; entry: string; uploaded: number }>(
    "SELECT * FROM curator_artifacts",
  );
  return new Map(rows.map(({ id, entry, uploaded }) => [
    id,
    { entry: catalogEntry.parse(JSON.parse(entry)), uploaded: uploaded === 1 },
  ]));
}

export function saveArtifact(tx: Tx, { entry, uploaded }: Listed): void {
  const row = [entry.body.artifact_id, JSON.stringify(entry), Number(uploaded)];
  tx.run("INSERT OR REPLACE INTO curator_artifacts VALUES (?, ?, ?)", ...row);
}

export function loadBlocked(db: Reader): Set<string> {
  return new Set(db.all<{ id: string }>("SELECT id FROM curator_blocked").map(({ id }) => id));
}

export function setBlocked(tx: Tx, id: string, blocked: boolean): void {
  tx.run(
    blocked
      ? "INSERT OR IGNORE INTO curator_blocked VALUES (?)"
      : "DELETE FROM curator_blocked WHERE id = ?",
    id,
  );
}

export function listCredentials(db: Reader): S3Credential[] {
  return db.all<S3Credential>("SELECT * FROM curator_s3_credentials ORDER BY created_at");
}

export function findCredential(db: Reader, id: string): S3Credential | undefined {
  return db.get<S3Credential>("SELECT * FROM curator_s3_credentials WHERE access_key_id = ?", id);
}

export function saveCredential(
  tx: Tx,
  { access_key_id, name, scope, created_at }: S3Credential,
): void {
  tx.run(
    "INSERT INTO curator_s3_credentials VALUES (?, ?, ?, ?)",
    access_key_id,
    name,
    scope,
    created_at,
  );
}

export function deleteCredential(tx: Tx, id: string): void {
  tx.run("DELETE FROM curator_s3_credentials WHERE access_key_id = ?", id);
}
