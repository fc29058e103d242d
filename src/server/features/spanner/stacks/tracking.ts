import type { Reader } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";

/** How this bolt's own versions stand to the shared stacks. */
export interface Tracking {
  /** The ops-puddle's key. */
  founder: string;
  /** That key's word that this bolt is a member. It is stored, so a locked bolt still follows. */
  proof: string;
  /** The last commit that this bolt made or served. Empty until there is one. */
  commit: string;
  /** The config version that went with it, and its tree's digest. A later one is yet to be shared. */
  version: number;
  digest: string;
}

export function loadTracking(db: Reader): Tracking | undefined {
  return db.get('SELECT founder, proof, "commit", version, digest FROM spanner_stacks');
}

export function saveTracking(tx: Tx, { founder, proof, commit, version, digest }: Tracking): void {
  tx.run("DELETE FROM spanner_stacks");
  tx.run(
    "INSERT INTO spanner_stacks VALUES (?, ?, ?, ?, ?)",
    founder,
    proof,
    commit,
    version,
    digest,
  );
}
