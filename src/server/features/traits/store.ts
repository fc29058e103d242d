import {
  groupHash,
  type Traits,
  TRAITS_LIMIT_BYTES,
  type TraitsUpdate,
} from "../../../contract/traits.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import { groupOf } from "../../../policy/trait_paths.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const traitsMigrations: Migrations = {
  owner: "traits",
  steps: [
    `CREATE TABLE trait_reports (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       hash TEXT NOT NULL,
       collected_at TEXT NOT NULL
     ) STRICT;
     CREATE TABLE trait_groups (
       envoy_id TEXT NOT NULL REFERENCES envoys,
       name TEXT NOT NULL,
       hash TEXT NOT NULL,
       json TEXT NOT NULL,
       PRIMARY KEY (envoy_id, name)
     ) STRICT;
     CREATE INDEX trait_groups_by_name ON trait_groups (name, envoy_id, hash);`,
    "CREATE TABLE trait_scripts (serial INTEGER PRIMARY KEY, hash TEXT NOT NULL) STRICT",
  ],
};

const MOST_GROUPS = 256;
const AMONG = "IN (SELECT value FROM json_each(?))";

/** An envoy's last word on its traits. */
export interface Report {
  hash: string;
  collected_at: string;
}

/** By envoy id. */
export function loadReports(db: Reader): Map<string, Report> {
  const rows = db.all<Report & { envoy_id: string }>("SELECT * FROM trait_reports");
  return new Map(rows.map(({ envoy_id, ...report }) => [envoy_id, report]));
}

/** The hash of each group that is held for an envoy. */
export function groupHashes(db: Reader, envoyId: string): Record<string, string> {
  const sql = "SELECT name, hash FROM trait_groups WHERE envoy_id = ?";
  const rows = db.all<{ name: string; hash: string }>(sql, envoyId);
  return Object.fromEntries(rows.map(({ name, hash }) => [name, hash]));
}

/** The hash of one group, for each of some envoys that has it. It reads the index alone. */
export function hashesOfGroup(
  db: Reader,
  name: string,
  envoyIds: string[],
): { envoy_id: string; hash: string }[] {
  return db.all(
    `SELECT envoy_id, hash FROM trait_groups INDEXED BY trait_groups_by_name
     WHERE name = ? AND envoy_id ${AMONG}`,
    name,
    JSON.stringify(envoyIds),
  );
}

/** One group of some envoys, leaving out those in which a text appears nowhere. */
export function groupsMentioning(
  db: Reader,
  envoyIds: string[],
  { name, text }: { name: string; text: string },
): { hash: string; json: string }[] {
  return db.all(
    `SELECT hash, json FROM trait_groups WHERE name = ? AND envoy_id ${AMONG} AND instr(json, ?)`,
    name,
    JSON.stringify(envoyIds),
    JSON.stringify(text).slice(1, -1),
  );
}

/** The traits of some envoys, by id: the groups named, or all of them. */
export function readGroups(db: Reader, envoyIds: string[], names?: string[]): Map<string, Traits> {
  const rows = db.all<{ envoy_id: string; name: string; json: string }>(
    `SELECT envoy_id, name, json FROM trait_groups
     WHERE envoy_id ${AMONG} ${names ? `AND name ${AMONG}` : ""} ORDER BY envoy_id, name`,
    ...(names ? [envoyIds, names] : [envoyIds]).map((list) => JSON.stringify(list)),
  );
  const found = new Map<string, Traits>();
  for (const { envoy_id, name, json } of rows) {
    if (!found.has(envoy_id)) found.set(envoy_id, {});
    found.get(envoy_id)![name] = JSON.parse(json);
  }
  return found;
}

/** The group that a path starts in, as one envoy last reported it. */
export function storedGroup(
  db: Reader,
  envoyId: string,
  path: string,
): { traits: Traits; collectedAt: string | null } {
  const report = db.get<Report>("SELECT * FROM trait_reports WHERE envoy_id = ?", envoyId);
  const traits = readGroups(db, [envoyId], [groupOf(path)]).get(envoyId) ?? {};
  return { traits, collectedAt: report?.collected_at ?? null };
}

/** Throws, which undoes it, if the envoy's traits would be past a limit. */
export function saveUpdate(tx: Tx, envoyId: string, update: TraitsUpdate & Report): void {
  const { hash, collected_at, changed, removed } = update;
  requireWithinLimits({ groups: Object.keys(changed).length, bytes: 0 });
  tx.run("INSERT OR REPLACE INTO trait_reports VALUES (?, ?, ?)", envoyId, hash, collected_at);
  for (const name of removed) {
    tx.run("DELETE FROM trait_groups WHERE envoy_id = ? AND name = ?", envoyId, name);
  }
  for (const [name, value] of Object.entries(changed)) {
    const json = JSON.stringify(value);
    const sql = "INSERT OR REPLACE INTO trait_groups VALUES (?, ?, ?, ?)";
    tx.run(sql, envoyId, name, groupHash(json), json);
  }
  requireWithinLimits(
    tx.get(
      `SELECT count(*) AS groups, total(octet_length(json)) AS bytes
     FROM trait_groups WHERE envoy_id = ?`,
      envoyId,
    )!,
  );
}

function requireWithinLimits({ groups, bytes }: { groups: number; bytes: number }): void {
  if (groups <= MOST_GROUPS && bytes <= TRAITS_LIMIT_BYTES) return;
  const limit = `${formatBytes(TRAITS_LIMIT_BYTES)}, in ${MOST_GROUPS} groups`;
  throw new MusterError("tooLarge", `traits may be at most ${limit}`);
}

/** The custom traits' scripts that were last sent out. */
export function lastScripts(db: Reader): { serial: number; hash: string } | undefined {
  return db.get("SELECT serial, hash FROM trait_scripts");
}

export function saveScripts(tx: Tx, { serial, hash }: { serial: number; hash: string }): void {
  tx.run("DELETE FROM trait_scripts");
  tx.run("INSERT INTO trait_scripts VALUES (?, ?)", serial, hash);
}
