import { DRIFT } from "../../contract/drift.ts";
import type { ResourceResult, RunReport } from "../../contract/runs.ts";
import { MIB } from "../../lib/bytes.ts";
import { timestamp } from "../../lib/clock.ts";
import { wasIdle } from "../../policy/instances.ts";
import { resourceId } from "../../policy/policy.ts";

/** All of a run's diffs and output together. Past this, the rest is left out. */
export const DETAIL_LIMIT = MIB;

interface Circumstances {
  trigger: string;
  policyHash: string;
  inputsHash?: string;
  startedAt: number;
  finishedAt: number;
  previous?: RunReport;
}

export function resultsById(report: RunReport | undefined): Map<string, ResourceResult> {
  return new Map(report?.resources.map((own) => [resourceId(own.configcrate, own.name), own]));
}

/** Whether a run was of this policy, with these lookups and secrets. */
export function wasUnder(
  report: RunReport | undefined,
  { policyHash, inputsHash = "" }: Pick<Circumstances, "policyHash" | "inputsHash">,
): boolean {
  return report?.policy_hash === policyHash && (report.inputs_hash ?? "") === inputsHash;
}

export function buildReport(results: readonly ResourceResult[], about: Circumstances): RunReport {
  // Under a new policy a change is what was asked for. Only under the same one is it drift.
  const samePolicy = wasUnder(about.previous, about);
  const before = resultsById(about.previous);
  let detail = 0;
  const resources = results.map((result): ResourceResult => {
    const last = before.get(resourceId(result.configcrate, result.name));
    const corrected = result.changed && samePolicy && last !== undefined && succeeded(last);
    detail += (result.diff?.length ?? 0) + (result.output?.length ?? 0);
    return {
      ...result,
      ...corrected && { streak: (last.streak ?? 0) + 1 },
      ...detail > DETAIL_LIMIT && { diff: undefined, output: undefined },
    };
  });
  const longestStreak = resources.reduce((most, { streak = 0 }) => Math.max(most, streak), 0);
  return {
    id: crypto.randomUUID(),
    policy_hash: about.policyHash,
    ...about.inputsHash && { inputs_hash: about.inputsHash },
    trigger: about.trigger,
    status: results.every(succeeded)
      ? "converged"
      : results.some(succeeded)
      ? "degraded"
      : "failed",
    drift: DRIFT[Math.min(longestStreak, DRIFT.length - 1)]!,
    started_at: timestamp(about.startedAt),
    finished_at: timestamp(about.finishedAt),
    resources,
  };
}

export function changedAnything(report: RunReport): boolean {
  return report.resources.some(({ changed }) => changed);
}

export function changedIds(report: RunReport | undefined): Set<string> {
  return new Set([...resultsById(report)].filter(([, { changed }]) => changed).map(([id]) => id));
}

/** Whether two runs left the host in the same condition, whatever each had to do. */
export function sameCondition(a: RunReport, b: RunReport): boolean {
  const condition = ({ policy_hash, inputs_hash, resources }: RunReport): string =>
    JSON.stringify([
      policy_hash,
      inputs_hash,
      resources.map((own) => succeeded(own) ? wasIdle(own) : [own.action, own.error]),
    ]);
  return condition(a) === condition(b);
}

export function succeeded({ action }: ResourceResult): boolean {
  return action !== "failed" && action !== "skipped";
}
