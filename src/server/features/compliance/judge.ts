/** From evidence to a control's status. Nothing here reads a database or a clock. */
import {
  CONTROL_STATUSES,
  type ControlCounts,
  type ControlReport,
  type ControlStatus,
  type HostFinding,
} from "../../../contract/compliance.ts";
import { globMatcher } from "../../../lib/glob.ts";
import type { Outcome } from "../../../policy/compliance/check.ts";
import type { Control } from "../../../policy/compliance/framework.ts";
import type { Waiver } from "../../../policy/compliance/waivers.ts";
import type { HostEvidence } from "./survey.ts";

/** All that bears on one control. */
export interface Case {
  control: Control;
  configcrates: readonly string[];
  /** `undefined` for a reader who may not see them. */
  documents: ControlReport["documents"];
  waivers: readonly Waiver[];
  fleet: readonly HostEvidence[];
  now: number;
}

const MOST_EXCEPTIONS = 10;

export function countStatuses(items: readonly { status: ControlStatus }[]): ControlCounts {
  const counts = { satisfied: 0, not_satisfied: 0, waived: 0, no_evidence: 0 };
  for (const { status } of items) counts[status]++;
  return counts;
}

/** `hosts` are those in its scope, the worst first. */
export function judge(own: Case): { report: ControlReport; hosts: HostFinding[] } {
  const { control: { id, title, checks }, documents, fleet, now } = own;
  const none = { passed: 0, failed: 0, unknown: 0 };
  const configcrates = own.configcrates.map((name) => ({ name, ...none }));
  const traits = checks.map(({ name, title, condition }) => ({ name, title, condition, ...none }));
  const waivers = own.waivers.map(({ match, reason, approved_by, expires }) => ({
    match,
    reason,
    approved_by,
    expires: expires?.text ?? null,
    expired: expires !== undefined && expires.at <= now,
    hosts: 0,
  }));
  const inForce = waivers.filter(({ expired }) => !expired)
    .map((waiver) => ({ waiver, matchers: waiver.match.map(globMatcher) }));

  const found: HostFinding[] = [];
  for (const host of configcrates.length + traits.length > 0 ? fleet : []) {
    const evidence: HostFinding["evidence"] = [];
    const note = (
      kind: "configcrate" | "trait",
      tally: typeof configcrates[0],
      outcome?: Outcome,
    ): void => {
      if (!outcome) return;
      tally[outcome.result]++;
      evidence.push({ kind, name: tally.name, result: outcome.result, detail: outcome.detail });
    };
    for (const tally of configcrates) note("configcrate", tally, host.crates.get(tally.name));
    checks.forEach((check, at) => note("trait", traits[at]!, host.checks.get(check)));
    if (evidence.length === 0) continue;
    const plain = statusOf(evidence);
    const waiver = plain === "satisfied"
      ? undefined
      : inForce.find(({ matchers }) => matchers.some((matches) => matches(host.hostname)))?.waiver;
    if (waiver) waiver.hosts++;
    found.push({
      hostname: host.hostname,
      envoy_id: host.id,
      status: waiver ? "waived" : plain,
      evidence,
    });
  }

  const hosts = CONTROL_STATUSES.flatMap((wanted) =>
    found.filter(({ status }) => status === wanted)
  );
  const waivedWhole = inForce.some(({ waiver }) => waiver.match.includes("*"));
  const status = hosts[0]?.status ??
    (documents?.length ? "satisfied" : waivedWhole ? "waived" : "no_evidence");
  return {
    hosts,
    report: {
      id,
      title,
      status,
      scope: { hosts: hosts.length, fleet: fleet.length },
      host_counts: countStatuses(hosts),
      configcrates,
      traits,
      documents,
      waivers,
      exceptions: hosts.slice(0, MOST_EXCEPTIONS).filter(({ status }) => status !== "satisfied"),
    },
  };
}

function statusOf(evidence: readonly Outcome[]): ControlStatus {
  if (evidence.some(({ result }) => result === "failed")) return "not_satisfied";
  return evidence.some(({ result }) => result === "unknown") ? "no_evidence" : "satisfied";
}
