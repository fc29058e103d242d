import type { PeerStatus } from "../../../contract/peers.ts";
import { count } from "../../../lib/text.ts";
import { fail, type Finding, pass, skip, warn } from "../../platform/checks.ts";

export function judgePeers({ role, problem, peers, last_sync_at }: PeerStatus): Finding {
  if (peers.length === 0) return skip("this server has no peers");
  const troubled = peers.find((own) => own.problem);
  const trouble = troubled && `${troubled.addr}: ${troubled.problem.replace(/[.?]$/, "")}`;
  const primary = peers.find((own) => own.role === "primary");
  if (role === "primary") {
    if (primary) {
      return fail(`${primary.addr} is a primary too`, "See that each reaches the other.");
    }
    if (trouble) return warn(trouble, 'Run "muster doctor" on that server.');
    return pass(`this is the primary, with ${count(peers.length, "standby")}`);
  }
  if (!primary) {
    return fail(
      `no primary answers${trouble ? ` (${trouble})` : ""}`,
      'If it is gone, run "muster peer promote" here.',
    );
  }
  if (problem) return fail(`pulling failed: ${problem.replace(/\.$/, "")}`, "It is tried again.");
  if (!last_sync_at) return warn("this standby has not synced yet", "Wait for its first pull.");
  return pass(`this is a standby of ${primary.addr}, and has what that had at ${last_sync_at}`);
}
