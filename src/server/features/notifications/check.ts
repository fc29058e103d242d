import type { NotificationTarget } from "../../../contract/notifications.ts";
import { count, listSome } from "../../../lib/text.ts";
import { fail, type Finding, pass, skip, warn } from "../../platform/checks.ts";

/** Judges by the last attempts, and sends nothing. What a target answered is for admins alone. */
export function judgeTargets(targets: NotificationTarget[]): Finding {
  if (targets.length === 0) return skip("no mail relay and no integration is set up");
  const named = (wanted: (target: NotificationTarget) => unknown): string[] =>
    targets.filter(wanted).map(({ name }) => name);
  const failing = named(({ last_error }) => last_error);
  if (failing.length > 0) {
    return (failing.length === targets.length ? fail : warn)(
      `the last attempt to reach ${listSome(failing)} failed`,
      `"muster notify targets" gives the cause. Correct it, and run "muster notify test ${
        failing[0]
      }".`,
    );
  }
  const lost = targets.reduce((sum, { failed }) => sum + failed, 0);
  if (lost > 0) {
    return warn(
      `${count(lost, "delivery", "deliveries")} to ${
        listSome(named(({ failed }) => failed))
      } failed`,
      'Run "muster notify retry", or "muster notify discard".',
    );
  }
  const untried = named(({ last_delivered_at }) => !last_delivered_at);
  const note = untried.length > 0 ? `; nothing has been sent to ${listSome(untried)} yet` : "";
  return pass(`${count(targets.length, "target")}, none failing${note}`);
}
