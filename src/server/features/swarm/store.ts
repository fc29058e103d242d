import { type Report, report } from "../../../contract/swarm.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const swarmMigrations: Migrations = {
  owner: "swarm",
  steps: [
    `CREATE TABLE swarm_nodes (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       key TEXT NOT NULL UNIQUE,
       certificate TEXT NOT NULL,
       report TEXT NOT NULL
     ) STRICT;`,
  ],
};

/** An envoy's node, as it last was. Its deliveries are filecast's to keep. */
export interface SwarmNode {
  certificate: string;
  report: Report;
}

/** By envoy. */
export function loadNodes(db: Reader): Map<string, SwarmNode> {
  const rows = db.all<{ envoy_id: string; certificate: string; report: string }>(
    "SELECT * FROM swarm_nodes",
  );
  return new Map(rows.map((row) => [
    row.envoy_id,
    { certificate: row.certificate, report: report.parse(JSON.parse(row.report)) },
  ]));
}

/** Throws if another envoy has the key. */
export function saveNode(tx: Tx, envoyId: string, { certificate, report }: SwarmNode): void {
  tx.run(
    `INSERT INTO swarm_nodes VALUES (?1, ?2, ?3, ?4)
     ON CONFLICT (envoy_id) DO UPDATE SET key = ?2, certificate = ?3, report = ?4`,
    ...[envoyId, report.key, certificate, JSON.stringify(report)],
  );
}
