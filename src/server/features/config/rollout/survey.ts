/** Where the envoys of a rollout stand at one moment. */
import type { RolloutProgress } from "../../../../contract/config_rollout.ts";
import { timestampOrNull } from "../../../../lib/clock.ts";
import { clip } from "../../../../lib/text.ts";
import { resourceId } from "../../../../policy/policy.ts";
import { type Envoy, isHeld } from "../../envoys/mod.ts";
import type { RunStore } from "../../runs/mod.ts";
import { hasRun, type Parcel } from "../edition.ts";
import { isHalted, type Member, type Rollout } from "./store.ts";

type Standing = Exclude<keyof RolloutProgress["envoys"], "total">;

/** The members in each standing, in hostname order. */
export type Survey = Record<Standing, (Member & { envoy: Envoy })[]>;

export interface Viewpoint {
  fleet: readonly Envoy[];
  parcelFor(envoy: Envoy): Parcel | undefined;
  now: number;
  /** The server has only just started, so an envoy that is not connected may be on its way. */
  reconnecting: boolean;
}

const MOST_NAMED = 20;

export function survey(
  { state }: Rollout,
  members: ReadonlyMap<string, Member>,
  { fleet, parcelFor, now, reconnecting }: Viewpoint,
): Survey {
  const standingOf = (envoy: Envoy, { wave }: Member): Standing => {
    if (state === "staging" && wave === null) return "waiting";
    const parcel = parcelFor(envoy);
    if (parcel && hasRun(envoy, parcel)) {
      return envoy.lastRun!.status === "converged" ? "converged" : "failed";
    }
    return isHeld(envoy, now) || !(envoy.connected || reconnecting) ? "away" : "pending";
  };
  const found: Survey = { converged: [], failed: [], pending: [], away: [], waiting: [] };
  for (const envoy of fleet) {
    const member = members.get(envoy.id);
    if (member) found[standingOf(envoy, member)].push({ ...member, envoy });
  }
  return found;
}

const HALTED = "it was halted by a restore or a failover: promote it, or roll back";

export function progressOf(
  rollout: Rollout,
  { converged, failed, pending, away, waiting }: Survey,
  { runs, now }: { runs: RunStore; now: number },
): RolloutProgress {
  const { version, base_version, state, started_at, wave, canary, deadline } = rollout;
  const counts = {
    converged: converged.length,
    failed: failed.length,
    pending: pending.length,
    away: away.length,
    waiting: waiting.length,
  };
  const named = (
    some: Survey[Standing],
    detailOf: (envoy: Envoy) => string,
  ): RolloutProgress["failures"] =>
    some.slice(0, MOST_NAMED)
      .map(({ envoy }) => ({ hostname: envoy.hostname, detail: detailOf(envoy) }));
  return {
    version,
    base_version,
    state,
    reason: isHalted(rollout) ? HALTED : "",
    settled: isHalted(rollout) || (state !== "staging" && pending.length === 0),
    started_at,
    deadline: timestampOrNull(deadline),
    wave,
    canary_wave: state === "staging" && canary === 1 && wave === 1,
    in_wave: [...converged, ...failed, ...pending, ...away].filter((own) => own.wave === wave)
      .map(({ envoy }) => envoy.hostname).sort().slice(0, MOST_NAMED),
    envoys: { total: Object.values(counts).reduce((sum, own) => sum + own), ...counts },
    failures: named(failed, (envoy) => firstFailure(runs, envoy)),
    laggards: named([...pending, ...away], (envoy) => delayOf(envoy, now)),
  };
}

function firstFailure(runs: RunStore, { id }: Envoy): string {
  const resources = runs.of(id, 1)[0]?.resources ?? [];
  const own = resources.find(({ action }) => action === "failed") ??
    resources.find(({ action }) => action === "skipped");
  if (!own) return "";
  return clip(`${resourceId(own.configcrate, own.name)}: ${own.error ?? own.summary}`, 500);
}

function delayOf(envoy: Envoy, now: number): string {
  if (isHeld(envoy, now)) return "paused, or in maintenance";
  return envoy.connected ? envoy.policyProblem || "yet to report" : "not connected";
}
