import type { RebootWish } from "../../../contract/reboots.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const rebootsMigrations: Migrations = {
  owner: "reboots",
  steps: [
    `CREATE TABLE reboots (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       wish TEXT NOT NULL,
       asked_at INTEGER NOT NULL,
       granted_at INTEGER,
       released INTEGER NOT NULL
     ) STRICT;`,
  ],
};

/** An envoy's place in the queue. */
export interface Place {
  envoyId: string;
  wish: RebootWish;
  askedAt: number;
  grantedAt: number | null;
  /** By an operator. It is kept until the envoy has heard, or that would ask again. */
  released: boolean;
}

/** In the order of asking. */
export function loadPlaces(db: Reader): Place[] {
  return db.all<Omit<Place, "wish" | "released"> & { wish: string; released: number }>(
    `SELECT envoy_id AS envoyId, wish, asked_at AS askedAt, granted_at AS grantedAt, released
     FROM reboots ORDER BY asked_at`,
  ).map((row) => ({ ...row, wish: JSON.parse(row.wish), released: row.released === 1 }));
}

export function savePlace(tx: Tx, { envoyId, wish, askedAt, grantedAt, released }: Place): void {
  const row = [envoyId, JSON.stringify(wish), askedAt, grantedAt, Number(released)];
  tx.run("INSERT OR REPLACE INTO reboots VALUES (?, ?, ?, ?, ?)", ...row);
}

export function deletePlace(tx: Tx, envoyId: string): void {
  tx.run("DELETE FROM reboots WHERE envoy_id = ?", envoyId);
}
