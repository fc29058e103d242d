/** What a rollout should do next. */
import { formatDuration } from "../../../../lib/duration.ts";
import { listSome } from "../../../../lib/text.ts";
import { isHeld } from "../../envoys/mod.ts";
import type { Rollout } from "./store.ts";
import type { Survey, Viewpoint } from "./survey.ts";
import { isFailing } from "./waves.ts";

export type Verdict = { rollBack: string } | "wait" | "advance";

/** A wave must converge, and what converged in the earlier ones must stay so. */
export function judgeWave(
  { canary, wave, deadline, timeout_ms }: Rollout,
  { converged, failed, pending, away }: Survey,
  { now }: Viewpoint,
): Verdict {
  // A host that was failing before says nothing about the change, unless it was chosen to.
  const isCanary = (own: { wave: number | null }): boolean => canary === 1 && own.wave === 1;
  const broken = failed.filter((own) => isCanary(own) || !own.was_failing);
  if (broken.length > 0) return { rollBack: `${namesOf(broken)} did not converge` };
  const late = [...pending, ...away]
    .filter((own) => own.wave === wave && (isCanary(own) || !isHeld(own.envoy, now)));
  if (late.length === 0) {
    // A revoked envoy is in no survey, and canaries that are all gone have shown nothing.
    const untried = isCanary({ wave }) && converged.length === 0;
    return untried ? { rollBack: "every canary was revoked" } : "advance";
  }
  if (now < deadline!) return "wait";
  return { rollBack: `${namesOf(late)} did not report within ${formatDuration(timeout_ms)}` };
}

/** Once everyone has it, the fleet as a whole must stay above the threshold. */
export function judgeFleet(
  { deadline }: Rollout,
  { failed }: Survey,
  { fleet, now, reconnecting, threshold }: Viewpoint & { threshold: number },
): Verdict {
  const broken = failed.filter(({ was_failing }) => !was_failing);
  const counted = fleet.filter(({ lastRun, connected }) => lastRun && (connected || reconnecting));
  const percent = 100 * counted.filter((envoy) => !isFailing(envoy)).length / counted.length;
  if (broken.length > 0 && percent < threshold) {
    return {
      rollBack: `${namesOf(broken)} did not converge, which left ${Math.floor(percent)}% of the ` +
        `fleet converged, and publish.compliance_threshold is ${threshold}`,
    };
  }
  return now < deadline! || reconnecting ? "wait" : "advance";
}

function namesOf(members: Survey["failed"]): string {
  return listSome(members.map(({ envoy }) => envoy.hostname));
}
