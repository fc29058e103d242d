import { type Orphan, orphansResult } from "../../../contract/config_orphans.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link } from "../link/mod.ts";

/** What each envoy last said that resources had left behind on it. */
export class Orphans {
  constructor(private readonly db: Reader, private readonly envoys: Registry, link: Link) {
    link.onResult(orphansResult, (tx, { id }, { orphans }) => {
      const sql = "INSERT OR REPLACE INTO config_orphans VALUES (?, ?, ?)";
      tx.run(sql, id, orphans.length, JSON.stringify(orphans));
    });
  }

  /** How many the fleet has. */
  count(): number {
    const sql = "SELECT envoy_id, amount FROM config_orphans WHERE amount > 0";
    return this.db.all<{ envoy_id: string; amount: number }>(sql)
      .filter(({ envoy_id }) => this.envoys.require(envoy_id).revokedAt === null)
      .reduce((sum, { amount }) => sum + amount, 0);
  }

  of(envoyId: string): Orphan[] {
    const sql = "SELECT json FROM config_orphans WHERE envoy_id = ? AND amount > 0";
    return JSON.parse(this.db.get<{ json: string }>(sql, envoyId)?.json ?? "[]");
  }

  /** The envoys that have any, in hostname order. */
  list(): { envoy_id: string; hostname: string; orphans: Orphan[] }[] {
    return this.envoys.active()
      .map(({ id, hostname }) => ({ envoy_id: id, hostname, orphans: this.of(id) }))
      .filter(({ orphans }) => orphans.length > 0);
  }
}
