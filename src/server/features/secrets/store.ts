import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const secretsMigrations: Migrations = {
  owner: "secrets",
  steps: [
    `CREATE TABLE secret_rotations (
       path TEXT PRIMARY KEY,
       revision TEXT NOT NULL,
       rotations INTEGER NOT NULL
     ) STRICT;`,
  ],
};

/** What was last seen of a secret that a tree has named. No value is ever stored. */
export interface Sighting {
  revision: string;
  rotations: number;
}

export function findSighting(db: Reader, path: string): Sighting | undefined {
  return db.get("SELECT revision, rotations FROM secret_rotations WHERE path = ?", path);
}

export function saveSighting(tx: Tx, path: string, { revision, rotations }: Sighting): void {
  tx.run("INSERT OR REPLACE INTO secret_rotations VALUES (?, ?, ?)", path, revision, rotations);
}
