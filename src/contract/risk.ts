/** Risk scores, from 0 to 100. */
import { z } from "zod/v4";
import { pageLimit, queryFlag, time } from "./fields.ts";
import { route } from "./route.ts";

export const RISK_LEVELS = ["low", "medium", "high", "critical"] as const;

const factor = z.object({ name: z.string(), points: z.int(), detail: z.string() });
export type RiskFactor = z.output<typeof factor>;

const score = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  score: z.int().nullable().describe("The sum of its factors, or null for a host with no data"),
  level: z.enum([...RISK_LEVELS, "unscored"]),
  factors: z.array(factor),
  unmeasured: z.array(z.string()).describe("What the host has not reported, and so adds no points"),
});
export type RiskScore = z.output<typeof score>;

const posture = z.object({
  total_envoys: z.int(),
  scored_envoys: z.int(),
  avg_score: z.number().nullable().describe("Null while no host is scored"),
  max_score: z.int().nullable(),
  distribution: z.record(z.enum(RISK_LEVELS), z.int()),
});
export type RiskPosture = z.output<typeof posture>;

const day = posture.extend({ date: z.iso.date() });
export type RiskDay = z.output<typeof day>;

const insuranceReport = z.object({
  report_id: z.string(),
  organization: z.string(),
  prepared_by: z.string().describe("The caller"),
  generated_at: time,
  generated_by: z.string().describe("Muster, and its version"),
  period_start: z.iso.date(),
  period_end: z.iso.date(),
  current_posture: posture,
  trend: z.array(
    day.pick({ date: true, avg_score: true, max_score: true, scored_envoys: true })
      .extend({ critical: z.int(), high: z.int() }),
  ),
  fleet_summary: z.object({
    total_envoys: z.int(),
    os_family: z.record(z.string(), z.int()),
    unmeasured: z.record(z.string(), z.int()).describe("How many hosts lack each source of points"),
  }),
});
export type InsuranceReport = z.output<typeof insuranceReport>;

const insuranceQuery = z.object({ download: queryFlag.describe("1 makes it an attachment") });

export const riskApi = {
  fleetRisk: route({
    method: "GET",
    path: "/api/v1/risk",
    summary: "Show the fleet's risk, and the hosts with the most",
    access: "fleet.read",
    query: z.object({ limit: pageLimit(10, 5000) }),
    response: posture.extend({ top_risks: z.array(score) }),
  }),
  envoyRisk: route({
    method: "GET",
    path: "/api/v1/risk/{envoyID}",
    summary: "Show a host's risk score, and what each point is for",
    access: "fleet.read",
    response: score,
  }),
  riskHistory: route({
    method: "GET",
    path: "/api/v1/risk/history",
    summary: "List the fleet's daily risk, oldest first",
    access: "fleet.read",
    query: z.object({ days: pageLimit(90, 365) }),
    response: z.object({ history: z.array(day) }),
  }),
  insuranceReport: route({
    method: "GET",
    path: "/api/v1/risk/insurance",
    summary: "Report the last 90 days of risk, for an insurer",
    access: "fleet.read",
    query: insuranceQuery,
    response: insuranceReport,
  }),
  insurancePage: route({
    method: "GET",
    path: "/api/v1/risk/insurance.html",
    summary: "The same report, as a page to print",
    access: "fleet.read",
    query: insuranceQuery,
    response: { contentType: "text/html" },
  }),
};
