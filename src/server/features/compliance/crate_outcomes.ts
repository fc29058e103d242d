import type { ResourceResult, RunReport } from "../../../contract/runs.ts";
import { clip, count } from "../../../lib/text.ts";
import type { Outcome } from "../../../policy/compliance/check.ts";
import { wasIdle } from "../../../policy/instances.ts";

export function hasFailed({ action }: ResourceResult): boolean {
  return action === "failed" || action === "skipped";
}

/** What a run shows of each configcrate. One that had nothing to do on the host shows nothing. */
export function crateOutcomes({ resources }: RunReport): Map<string, Outcome> {
  const applied = resources.filter((result) => !wasIdle(result));
  const outcomes = new Map<string, Outcome>();
  for (const [name, own] of Map.groupBy(applied, ({ configcrate }) => configcrate)) {
    const fault = own.find(hasFailed);
    const detail = fault
      ? clip(`${fault.name} ${fault.action}: ${fault.error ?? fault.summary ?? ""}`, 300)
      : `${count(own.length, "resource")} converged`;
    outcomes.set(name, { result: fault ? "failed" : "passed", detail });
  }
  return outcomes;
}
