import {
  ASSET_STATES,
  type AssetEvent,
  type AssetState,
} from "../../../contract/sandgorgon_assets.ts";
import { MusterError } from "../../../lib/errors.ts";
import { parseMac } from "../../../lib/mac.ts";
import { clip } from "../../../lib/text.ts";
import type { Reader, SqlValue } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { AssetRecord, Busy } from "./record.ts";

export interface Search {
  q?: string;
  tag?: string[];
  state?: AssetState;
  envoy_id?: string;
  limit: number;
  offset: number;
}

/** Two serials that differ only in case are one machine's. */
export function serialKey(serial: string): string {
  return serial.trim().toLowerCase();
}

function select(db: Reader, clause: string, ...values: SqlValue[]): AssetRecord[] {
  return db.all<{ record: string }>(`SELECT record FROM assets ${clause}`, ...values)
    .map(({ record }) => JSON.parse(record));
}

export function assetWithId(db: Reader, id: string): AssetRecord | undefined {
  return select(db, "WHERE id = ?", id)[0];
}

export function assetWithSerial(db: Reader, serial: string): AssetRecord | undefined {
  return select(db, "WHERE serial_key = ?", serialKey(serial))[0];
}

export function assetWithMac(db: Reader, mac: string): AssetRecord | undefined {
  return select(db, "WHERE id = (SELECT asset_id FROM asset_macs WHERE mac = ?)", mac)[0];
}

export function assetWithEnvoy(db: Reader, envoyId: string): AssetRecord | undefined {
  return select(db, "WHERE envoy_id = ?", envoyId)[0];
}

/** By id or serial. Throws a 404. */
export function requireAsset(db: Reader, reference: string): AssetRecord {
  const asset = assetWithId(db, reference) ?? assetWithSerial(db, reference);
  if (asset) return asset;
  throw new MusterError("notFound", `there is no asset "${clip(reference, 128)}"`);
}

/** Those with work under way, which expires by `until`. */
export function busyAssets(db: Reader, until: number = Number.MAX_SAFE_INTEGER): Busy[] {
  return select(db, "WHERE expires_at <= ?", until) as Busy[];
}

export function awaitedHostnames(db: Reader): { id: string; hostname: string }[] {
  return db.all("SELECT id, hostname FROM assets WHERE state = 'provisioning'");
}

export function searchAssets(
  db: Reader,
  { q = "", tag = [], state, envoy_id, limit, offset }: Search,
): { assets: AssetRecord[]; total: number } {
  const word = q.trim().toLowerCase();
  const terms: [sql: string, ...values: string[]][] = [["true"]];
  if (word) terms.push(["(instr(words, ?) OR instr(words, ?))", word, parseMac(word) ?? word]);
  for (const own of tag) terms.push(["instr(tags, ?)", `\n${own}\n`]);
  if (state) terms.push(["state = ?", state]);
  if (envoy_id) terms.push(["envoy_id = ?", envoy_id]);
  const where = `WHERE ${terms.map(([sql]) => sql).join(" AND ")}`;
  const values = terms.flatMap(([, ...values]) => values);
  // A search reads every row, which is quickest in their own order. The plus keeps the index out.
  const order = word || tag.length > 0 ? "+serial_key" : "serial_key";
  const assets = select(
    db,
    `${where} ORDER BY ${order} LIMIT ? OFFSET ?`,
    ...values,
    limit,
    offset,
  );
  if (offset === 0 && assets.length < limit) return { assets, total: assets.length };
  const sql = `SELECT count(*) AS total FROM assets ${where}`;
  return { assets, ...db.get<{ total: number }>(sql, ...values)! };
}

export function countByState(db: Reader): Record<AssetState, number> {
  const rows = db.all<{ state: AssetState; total: number }>(
    "SELECT state, count(*) AS total FROM assets GROUP BY state",
  );
  return Object.fromEntries(
    ASSET_STATES.map((own) => [own, rows.find(({ state }) => state === own)?.total ?? 0]),
  ) as Record<AssetState, number>;
}

/** It takes its MAC addresses from whichever asset has them, so callers see to that first. */
export function saveAsset(tx: Tx, asset: AssetRecord): void {
  const { id, serial, manufacturer, model, location, hostname, bmc_address, macs, tags } = asset;
  const disks = asset.inventory?.disks.map((disk) => disk.serial) ?? [];
  tx.run(
    `INSERT INTO assets VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE SET
       (serial_key, state, hostname, envoy_id, expires_at, tags, words, record) =
       (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)`,
    id,
    serialKey(serial),
    asset.state,
    hostname,
    asset.envoy_id,
    asset.work?.expiresAt ?? null,
    `\n${tags.join("\n")}\n`,
    [serial, manufacturer, model, location, hostname, bmc_address, ...macs, ...tags, ...disks]
      .join("\n").toLowerCase(),
    JSON.stringify(asset),
  );
  tx.run("DELETE FROM asset_macs WHERE asset_id = ?", id);
  for (const mac of macs) tx.run("INSERT OR REPLACE INTO asset_macs VALUES (?, ?)", mac, id);
}

export function deleteAsset(tx: Tx, id: string): void {
  tx.run("DELETE FROM assets WHERE id = ?", id);
}

export function addEvent(tx: Tx, assetId: string, event: Omit<AssetEvent, "id">): void {
  tx.run("INSERT INTO asset_events VALUES (NULL, ?, ?)", assetId, JSON.stringify(event));
}

export function eventsOf(db: Reader, assetId: string, after = 0): AssetEvent[] {
  const sql = "SELECT id, event FROM asset_events WHERE asset_id = ? AND id > ? ORDER BY id";
  return db.all<{ id: number; event: string }>(sql, assetId, after)
    .map(({ id, event }) => ({ id, ...JSON.parse(event) }));
}
