import { type NameClaim, nameClaim, type NameMap } from "../../../contract/swarm_puddle.ts";
import { timestampOrNull } from "../../../lib/clock.ts";
import { standing } from "../../../swarm/identity.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const puddlesMigrations: Migrations = {
  owner: "puddles",
  steps: [
    `CREATE TABLE puddle_names (
       key TEXT PRIMARY KEY,
       claim TEXT NOT NULL,
       heard_at INTEGER NOT NULL
     ) STRICT;`,
  ],
};

/** The last claim that each key has made. The server never chooses between two puddles. */
export class Names {
  readonly #byKey = new Map<string, NameClaim>();
  #heardAt: number | null = null;
  #byName: Map<string, NameClaim[]> | undefined;

  constructor(private readonly db: Database) {
    const rows = db.all<{ key: string; claim: string; heard_at: number }>(
      "SELECT * FROM puddle_names ORDER BY heard_at",
    );
    for (const { key, claim, heard_at } of rows) {
      this.#byKey.set(key, nameClaim.parse(JSON.parse(claim)));
      this.#heardAt = heard_at;
    }
  }

  /** Takes a claim that has been verified. */
  hear(claim: NameClaim, now: number): void {
    const { puddle_pubkey: key, claimed_at } = claim.body;
    const held = this.#byKey.get(key);
    if (held && Date.parse(held.body.claimed_at) >= Date.parse(claimed_at)) return;
    const row = [key, JSON.stringify(claim), now];
    this.db.write((tx) => tx.run("INSERT OR REPLACE INTO puddle_names VALUES (?, ?, ?)", ...row));
    this.#byKey.set(key, claim);
    [this.#heardAt, this.#byName] = [now, undefined];
  }

  map(): NameMap {
    return {
      updated_at: timestampOrNull(this.#heardAt),
      names: Object.fromEntries(this.#claimants()),
    };
  }

  /** The name of the puddle that has, or has had, a key. */
  of(key: string): { name: string; contested: boolean } {
    for (const [name, claims] of this.#claimants()) {
      const claimed = claims.some(({ body, chain }) =>
        body.puddle_pubkey === key || chain.some(({ from }) => from === key)
      );
      if (claimed) return { name, contested: claims.length > 1 };
    }
    return { name: "", contested: false };
  }

  /** Without the claims of keys that their own successors have retired. */
  #claimants(): Map<string, NameClaim[]> {
    return this.#byName ??= Map.groupBy(
      standing([...this.#byKey.values()]),
      ({ body }) => body.name,
    );
  }
}
