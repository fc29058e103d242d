import type { VersionDetails } from "../../../contract/config_history.ts";
import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Reader, SqlValue } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import { type Manifest, manifestDigest } from "./manifest.ts";

/** One tree that was served. */
export interface Version extends Omit<VersionDetails, "publish_id"> {
  /** What its policies are signed with, so that an envoy can refuse an older one. */
  serial: number;
  manifest: Manifest;
}

export function latestVersion(db: Reader): Version | undefined {
  return readVersion(db, "ORDER BY version DESC LIMIT 1");
}

/** By its number or its snapshot. */
export function findVersion(db: Reader, reference: string): Version | undefined {
  return readVersion(db, "WHERE version = ? OR snapshot = ?", reference, reference);
}

/** Like {@link findVersion}, and throws a 404. */
export function requireVersion(db: Reader, reference: string): Version {
  const version = findVersion(db, reference);
  if (version) return version;
  throw new MusterError("notFound", `there is no version "${clip(reference, 100)}"`, {
    hint: '"muster config versions" lists them.',
  });
}

function readVersion(db: Reader, clause: string, ...values: SqlValue[]): Version | undefined {
  const row = db.get<Omit<Version, "manifest"> & { manifest: string }>(
    `SELECT * FROM config_versions JOIN config_trees USING (digest) ${clause}`,
    ...values,
  );
  return row && { ...row, manifest: JSON.parse(row.manifest) };
}

/** Newest first. */
export function listVersions(db: Reader): VersionDetails[] {
  return db.all(
    `SELECT version, snapshot, v.kind, v.actor, v.origin, v.created_at, digest, id AS publish_id
       FROM config_versions v LEFT JOIN config_publishes USING (version)
      ORDER BY version DESC`,
  );
}

/** The number of the last version that was published from an origin. */
export function lastPublishedFrom(db: Reader, origin: string): number | null {
  const sql = "SELECT max(version) AS n FROM config_versions WHERE kind = 'publish' AND origin = ?";
  return db.get<{ n: number | null }>(sql, origin)!.n;
}

/** Makes a tree, whose blobs are already stored, the latest version. */
export function addVersion(
  tx: Tx,
  manifest: Manifest,
  { kind, actor, origin, now }: Pick<Version, "kind" | "actor" | "origin"> & { now: number },
): Version {
  const last = tx.get<{ version: number | null; serial: number | null }>(
    "SELECT max(version) AS version, max(serial) AS serial FROM config_versions",
  )!;
  const version = (last.version ?? 0) + 1;
  // A time, so that a publish made after restoring an old backup is still the newest.
  const serial = Math.max(now, (last.serial ?? 0) + 1);
  const snapshot = timestamp(serial).replace(/[-:]/g, "");
  const digest = manifestDigest(manifest);
  const created_at = timestamp(now);
  tx.run("INSERT OR IGNORE INTO config_trees VALUES (?, ?)", digest, JSON.stringify(manifest));
  const sql = "INSERT INTO config_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
  tx.run(sql, version, snapshot, digest, serial, kind, actor, origin, created_at);
  return { version, snapshot, digest, serial, kind, actor, origin, created_at, manifest };
}

/** Whether the latest version is committed and not yet written to `live/`. */
export function isLiveBehind(db: Reader): boolean {
  return db.get("SELECT 1 FROM config_state WHERE live_behind") !== undefined;
}

export function setLiveBehind(tx: Tx, behind: boolean): void {
  tx.run("UPDATE config_state SET live_behind = ?", Number(behind));
}
