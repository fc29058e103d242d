import type { SpannerStatus } from "../../../contract/spanner.ts";
import { formatDuration, SECOND } from "../../../lib/duration.ts";
import { count, listSome } from "../../../lib/text.ts";
import { fail, type Finding, pass, skip, warn } from "../../platform/checks.ts";
import { REJOINING } from "./roster/membership.ts";

export function judgeSpanner(status: SpannerStatus, { standby }: { standby: boolean }): Finding {
  const { role, membership, spanner_id, bolts, totals, problems } = status;
  if (role === "standalone") return skip("no spanner is configured");
  if (standby) return skip("this server is the standby of a bolt");
  if (membership === "revoked") return fail("this bolt was removed from the spanner", REJOINING);
  if (membership === "none") {
    return warn(
      `this server has neither founded nor joined ${spanner_id}`,
      'Run "muster spanner init", or "muster spanner bolt join".',
    );
  }
  const stale = bolts.filter(({ stale }) => stale).map(({ bolt_id, age_seconds, last_error }) => {
    const since = age_seconds === null ? "" : ` for ${formatDuration(age_seconds * SECOND)}`;
    return `${bolt_id} has not been heard${since} (${last_error.replace(/[.?]$/, "")})`;
  });
  const troubles = [...stale, ...problems];
  if (troubles.length > 0) return warn(listSome(troubles, 3), 'See "muster spanner status".');
  const size = `${count(bolts.length, "bolt")} and ${count(totals.envoy_count, "envoy")}`;
  return pass(`${spanner_id} has ${size}, and every bolt answers`);
}
