import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const traitsMigrations: Migrations = {
  owner: "traits",
  steps: [
    `CREATE TABLE traits (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       hash TEXT NOT NULL,
       collected_at TEXT NOT NULL,
       json TEXT NOT NULL
     ) STRICT;`,
  ],
};

export interface TraitsRow {
  hash: string;
  collected_at: string;
  json: string;
}

/** By envoy id. */
export function loadHashes(db: Reader): Map<string, string> {
  const rows = db.all<{ envoy_id: string; hash: string }>("SELECT envoy_id, hash FROM traits");
  return new Map(rows.map(({ envoy_id, hash }) => [envoy_id, hash]));
}

export function findTraits(db: Reader, envoyId: string): TraitsRow | undefined {
  return db.get("SELECT * FROM traits WHERE envoy_id = ?", envoyId);
}

export function saveTraits(tx: Tx, envoyId: string, { hash, collected_at, json }: TraitsRow): void {
  tx.run("INSERT OR REPLACE INTO traits VALUES (?, ?, ?, ?)", envoyId, hash, collected_at, json);
}
