import type { AgentUpdate } from "../../../contract/agent_updates.ts";
import type { UpdateOrder } from "../../../contract/releases.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

/** Only the latest update is kept. The audit chain has the others. */
export const updatesMigrations: Migrations = {
  owner: "updates",
  steps: [
    `CREATE TABLE agent_update (status TEXT NOT NULL, plan TEXT NOT NULL) STRICT;
     CREATE TABLE agent_update_hosts (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       status TEXT NOT NULL DEFAULT 'waiting',
       reason TEXT NOT NULL DEFAULT ''
     ) STRICT;`,
  ],
};

export interface Plan {
  order: UpdateOrder;
  target: string;
  operator: string;
  batch: number;
  /** A time, which is also the serial of its order. */
  createdAt: number;
}

export type Member = Omit<AgentUpdate["hosts"][number], "hostname"> & { envoy_id: string };

export interface Update extends Plan {
  status: AgentUpdate["status"];
  /** By the envoy's id, in hostname order. */
  members: Map<string, Member>;
}

export function loadUpdate(db: Reader): Update | undefined {
  const row = db.get<{ status: Update["status"]; plan: string }>("SELECT * FROM agent_update");
  if (!row) return undefined;
  const members = db.all<Member>("SELECT * FROM agent_update_hosts ORDER BY rowid");
  return {
    ...JSON.parse(row.plan),
    status: row.status,
    members: new Map(members.map((own) => [own.envoy_id, own])),
  };
}

export function replaceUpdate(tx: Tx, plan: Plan, envoyIds: string[]): void {
  tx.run("DELETE FROM agent_update");
  tx.run("DELETE FROM agent_update_hosts");
  tx.run("INSERT INTO agent_update VALUES ('running', ?)", JSON.stringify(plan));
  const sql = "INSERT INTO agent_update_hosts (envoy_id) SELECT value FROM json_each(?)";
  tx.run(sql, JSON.stringify(envoyIds));
}

export function saveMember(tx: Tx, { envoy_id, status, reason }: Member): void {
  const sql = "UPDATE agent_update_hosts SET status = ?, reason = ? WHERE envoy_id = ?";
  tx.run(sql, status, reason, envoy_id);
}

/** Hosts that were still waiting are skipped, for that reason. */
export function endUpdate(tx: Tx, status: Update["status"], reason: string): void {
  tx.run("UPDATE agent_update SET status = ?", status);
  const sql = "UPDATE agent_update_hosts SET status = 'skipped', reason = ? WHERE status = ?";
  tx.run(sql, reason, "waiting");
}
