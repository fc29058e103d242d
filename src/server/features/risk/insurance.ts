import { randomBytes } from "node:crypto";
import type { InsuranceReport, RiskDay, RiskScore } from "../../../contract/risk.ts";
import { dateOf, timestamp } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import { count } from "../../../lib/text.ts";
import { VERSION } from "../../../lib/version.ts";
import type { Paper } from "../../platform/paper/paper.ts";
import { postureOf } from "./score.ts";

export const INSURANCE_DAYS = 90;

interface Material {
  organization: string;
  preparedBy: string;
  hosts: RiskScore[];
  osFamilies: string[];
  history: RiskDay[];
  now: number;
}

export function insuranceReport(material: Material): InsuranceReport {
  const { organization, preparedBy, hosts, osFamilies, history, now } = material;
  const serial = randomBytes(3).toString("hex");
  return {
    report_id: `MUSTER-INS-${dateOf(now).replaceAll("-", "")}-${serial}`,
    organization,
    prepared_by: preparedBy,
    generated_at: timestamp(now),
    generated_by: `Muster ${VERSION}`,
    period_start: dateOf(now - INSURANCE_DAYS * DAY),
    period_end: dateOf(now),
    current_posture: postureOf(hosts),
    trend: history.map((
      { date, avg_score, max_score, scored_envoys, distribution: { critical, high } },
    ) => (
      { date, avg_score, max_score, critical, high, scored_envoys }
    )),
    fleet_summary: {
      total_envoys: hosts.length,
      os_family: tally(osFamilies),
      unmeasured: tally(hosts.flatMap(({ unmeasured }) => unmeasured)),
    },
  };
}

function tally(names: string[]): Record<string, number> {
  const groups = [...Map.groupBy(names, (name) => name)];
  return Object.fromEntries(groups.map(([name, all]) => [name, all.length]));
}

export function insurancePaper(report: InsuranceReport): Paper {
  const { current_posture: posture, fleet_summary: fleet, trend } = report;
  const { low, medium, high, critical } = posture.distribution;
  const shown = (value: number | null): string => value === null ? "none" : String(value);
  const counted = (counts: Record<string, number>): string =>
    Object.entries(counts).map(([name, hosts]) => `${name}: ${count(hosts, "host")}`).join("\n") ||
    "none";
  const facts: [string, string][] = [
    ["Organisation", report.organization],
    ["Period", `${report.period_start} to ${report.period_end}`],
    ["Prepared by", report.prepared_by],
    ["Generated", `${report.generated_at}, by ${report.generated_by}`],
  ];
  return {
    title: "Attestation of cyber risk",
    subtitle: report.report_id,
    footer: `${report.report_id} · ${report.generated_by}`,
    blocks: [
      { kind: "facts", facts: facts.filter(([, value]) => value) },
      { kind: "heading", text: "Present posture" },
      {
        kind: "bar",
        parts: [
          { label: "Low", size: low, ink: "good" },
          { label: "Medium", size: medium, ink: "info" },
          { label: "High", size: high, ink: "warn" },
          { label: "Critical", size: critical, ink: "bad" },
          { label: "Unscored", size: posture.total_envoys - posture.scored_envoys, ink: "idle" },
        ],
      },
      {
        kind: "facts",
        facts: [
          ["Hosts scored", `${posture.scored_envoys} of ${posture.total_envoys}`],
          ["Average score", shown(posture.avg_score)],
          ["Highest score", shown(posture.max_score)],
          ["Systems", counted(fleet.os_family)],
          ["Not measured", counted(fleet.unmeasured)],
        ],
      },
      {
        kind: "text",
        ink: "muted",
        text:
          "A score runs from 0 to 100, and is the sum of points for what a host reports about " +
          "itself: convergence, updates, settings and the findings of its scanners. Under 25 is " +
          "low, under 50 medium, under 75 high, and the rest critical. What is not measured adds " +
          "no points. The weights are Muster's own, and are not derived from losses.",
      },
      { kind: "heading", text: "Daily record" },
      { kind: "text", text: `It covers ${count(trend.length, "day")} of the period.` },
      {
        kind: "table",
        columns: [["Date", 20], ["Hosts scored", 16], ["Average", 16], ["Highest", 16], [
          "High",
          16,
        ], ["Critical", 16]],
        rows: trend.map((
          day,
        ) => [
          day.date,
          ...[day.scored_envoys, day.avg_score, day.max_score, day.high, day.critical].map(shown),
        ]),
      },
      { kind: "heading", text: "Attestation" },
      {
        kind: "text",
        text:
          "I confirm that, to my knowledge, these are the hosts that the organisation manages with Muster, and that this report is unaltered.",
      },
      { kind: "facts", facts: [["Name and position", ""], ["Date", ""], ["Signature", ""]] },
    ],
  };
}
