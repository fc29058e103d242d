import type { Convergence, EnvoyView } from "../../../contract/envoys.ts";
import { timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { HOUR, SECOND } from "../../../lib/duration.ts";
import type { Envoy } from "./envoy.ts";

/** When an envoy is being judged, and how often envoys are told to check in. */
export interface Moment {
  now: number;
  intervalMs: number;
}

/** A clone that has not come back for this long is no longer shown. */
export const CLONE_SHOWN_MS = HOUR;

/** How long an envoy may be silent before it counts as offline. */
function staleAfterMs(intervalMs: number, cycleMs: number): number {
  return Math.max(30 * SECOND, 2.5 * Math.max(intervalMs, cycleMs));
}

export function convergenceOf(envoy: Envoy, { now, intervalMs }: Moment): Convergence {
  const silence = now - (envoy.lastSeen ?? envoy.enrolledAt);
  if (envoy.revokedAt !== null || silence > staleAfterMs(intervalMs, envoy.cycleMs)) {
    return "offline";
  }
  return envoy.lastRun?.status ?? "no data";
}

/** Whether it has been told to change nothing. */
export function isHeld({ maintenanceUntil, pause }: Envoy, now: number): boolean {
  return (maintenanceUntil ?? 0) > now || (pause?.until ?? 0) > now;
}

/** Whether it would act at once on what it is sent. */
export function isReachable(envoy: Envoy, now: number): boolean {
  return envoy.connected && !isHeld(envoy, now);
}

/** An envoy as the API shows it. */
export function viewOf(envoy: Envoy, moment: Moment): EnvoyView {
  const ifAhead = (time: number | null | undefined): string | null =>
    time && time > moment.now ? timestamp(time) : null;
  const pausedUntil = ifAhead(envoy.pause?.until);
  return {
    id: envoy.id,
    hostname: envoy.hostname,
    ipAddress: envoy.ip,
    enrolledAt: timestamp(envoy.enrolledAt),
    lastSeen: timestampOrNull(envoy.lastSeen),
    revoked: envoy.revokedAt !== null,
    agentVersion: envoy.agentVersion,
    connected: envoy.connected,
    status: convergenceOf(envoy, moment),
    drift: envoy.lastRun?.drift ?? "none",
    lastRunAt: timestampOrNull(envoy.lastRunAt),
    tags: envoy.tags,
    maintenanceUntil: ifAhead(envoy.maintenanceUntil),
    pausedUntil,
    pauseReason: pausedUntil ? envoy.pause!.reason : "",
    certificateExpiresAt: timestamp(envoy.certificateExpiresAt),
    problems: envoy.revokedAt === null ? problemsOf(envoy, moment.now) : [],
  };
}

export function problemsOf(envoy: Envoy, now: number): string[] {
  const { clone, linkProblem, policyProblem, certificateExpiresAt } = envoy;
  return [
    clone && now - clone.at < CLONE_SHOWN_MS &&
    `a clone at ${clone.ip} presented this identity at ${timestamp(clone.at)}, and was refused`,
    certificateExpiresAt <= now && "its certificate has expired, so it must enrol again",
    linkProblem,
    policyProblem,
  ].filter((problem): problem is string => Boolean(problem));
}
