import { CONVERGENCE, type Convergence } from "../../../contract/envoys.ts";
import type { Condition, FleetSummary, Sample, StatusCounts } from "../../../contract/overview.ts";
import { timestamp } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import {
  convergenceOf,
  type Envoy,
  type Moment,
  problemsOf,
  type Registry,
} from "../envoys/mod.ts";

const EXPIRING_MS = 30 * DAY;

export const HOLDS: Record<Condition, (envoy: Envoy, now: number) => boolean> = {
  problem: (envoy, now) => problemsOf(envoy, now).length > 0,
  drifting: ({ lastRun }) => lastRun?.drift === "relapsed" || lastRun?.drift === "diverged",
  maintenance: ({ maintenanceUntil }, now) => (maintenanceUntil ?? 0) > now,
  paused: ({ pause }, now) => (pause?.until ?? 0) > now,
  expiring: ({ certificateExpiresAt: end }, now) => end > now && end - now < EXPIRING_MS,
  revoked: ({ revokedAt }) => revokedAt !== null,
};

export function countStatuses(hosts: { status: Convergence }[]): StatusCounts {
  const counts = Object.fromEntries(CONVERGENCE.map((status) => [status, 0])) as StatusCounts;
  for (const { status } of hosts) counts[status]++;
  return counts;
}

export function summarise(envoys: Registry, moment: Moment): FleetSummary {
  const active = envoys.active();
  const hosts = active.map((envoy) => ({
    hostname: envoy.hostname,
    status: convergenceOf(envoy, moment),
  }));
  const conditions = Object.entries(HOLDS)
    .map(([name, holds]) => [name, active.filter((envoy) => holds(envoy, moment.now)).length]);
  return {
    total: active.length,
    counts: countStatuses(hosts),
    conditions: { ...Object.fromEntries(conditions), revoked: envoys.all().length - active.length },
    tags: [...new Set(active.flatMap(({ tags }) => tags))].sort(),
    hosts,
  };
}

export function takeSample(active: Envoy[], moment: Moment): Sample {
  const { "no data": no_data, ...counts } = countStatuses(
    active.map((envoy) => ({ status: convergenceOf(envoy, moment) })),
  );
  const drifts = active.map(({ lastRun }) => lastRun?.drift ?? "none");
  return {
    recorded_at: timestamp(moment.now),
    total: active.length,
    ...counts,
    no_data,
    changed: drifts.filter((drift) => drift !== "none").length,
    diverged: drifts.filter((drift) => drift === "diverged").length,
  };
}
