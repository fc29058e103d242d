import type { ReplicaStatus, Snapshot } from "../../../contract/backup.ts";
import { formatDuration, MINUTE, SECOND } from "../../../lib/duration.ts";
import { type Finding, pass, skip, warn } from "../../platform/checks.ts";

export function judgeBackups(
  { replica, snapshots: [latest] }: { replica: ReplicaStatus | null; snapshots: Snapshot[] },
  syncIntervalMs: number,
): Finding {
  if (!replica) {
    const snapshot = latest ? `the last snapshot is from ${latest.created_at}` : "has no snapshot";
    return skip(`this server has no backup.url, and ${snapshot}`);
  }
  if (replica.problem) return { status: "fail", message: replica.problem };
  const lagMs = replica.lag_seconds * SECOND;
  if (lagMs <= MINUTE + 3 * syncIntervalMs) return pass("the replica is keeping up");
  return warn(`the replica is ${formatDuration(lagMs)} behind`, "Look for Litestream in the log.");
}
