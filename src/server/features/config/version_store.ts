import { timestamp } from "../../../lib/clock.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import { type Manifest, manifestDigest } from "./manifest.ts";

/** One tree that was served. */
export interface Version {
  version: number;
  digest: string;
  /** What its policies are signed with, so that an envoy can refuse an older one. */
  serial: number;
  manifest: Manifest;
}

export function latestVersion(db: Reader): Version | undefined {
  const row = db.get<Omit<Version, "manifest"> & { manifest: string }>(
    `SELECT version, digest, serial, manifest
       FROM config_versions JOIN config_trees USING (digest)
      ORDER BY version DESC LIMIT 1`,
  );
  return row && { ...row, manifest: JSON.parse(row.manifest) };
}

/** Makes a tree, whose blobs are already stored, the latest version. */
export function addVersion(
  tx: Tx,
  manifest: Manifest,
  { actor, now }: { actor: string; now: number },
): Version {
  const last = tx.get<{ version: number | null; serial: number | null }>(
    "SELECT max(version) AS version, max(serial) AS serial FROM config_versions",
  )!;
  const version = (last.version ?? 0) + 1;
  // A time, so that a publish made after restoring an old backup is still the newest.
  const serial = Math.max(now, (last.serial ?? 0) + 1);
  const digest = manifestDigest(manifest);
  tx.run("INSERT OR IGNORE INTO config_trees VALUES (?, ?)", digest, JSON.stringify(manifest));
  const sql = "INSERT INTO config_versions VALUES (?, ?, ?, ?, ?)";
  tx.run(sql, version, digest, serial, actor, timestamp(now));
  return { version, digest, serial, manifest };
}

/** Whether the latest version is committed and not yet written to `live/`. */
export function isLiveBehind(db: Reader): boolean {
  return db.get("SELECT 1 FROM config_state WHERE live_behind") !== undefined;
}

export function setLiveBehind(tx: Tx, behind: boolean): void {
  tx.run("UPDATE config_state SET live_behind = ?", Number(behind));
}
