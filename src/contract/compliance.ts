/** How the fleet stands against the controls of frameworks, and the reports that show it. */
import { z } from "zod/v4";
import { pageLimit, pageOffset, queryFlag, sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";

/** Worst first, which is also how hosts combine into a control's status. */
export const CONTROL_STATUSES = ["not_satisfied", "no_evidence", "waived", "satisfied"] as const;
export type ControlStatus = typeof CONTROL_STATUSES[number];

const status = z.enum(CONTROL_STATUSES);
const counts = z.record(status, z.int());
export type ControlCounts = z.output<typeof counts>;

/** How many hosts one piece of evidence gave each result on. */
const tally = { passed: z.int(), failed: z.int(), unknown: z.int() };

const hostFinding = z.object({
  hostname: z.string(),
  envoy_id: z.string(),
  status,
  evidence: z.array(z.object({
    kind: z.enum(["configcrate", "trait"]),
    name: z.string(),
    result: z.enum(["passed", "failed", "unknown"]),
    detail: z.string(),
  })),
});
export type HostFinding = z.output<typeof hostFinding>;

const control = z.object({
  id: z.string(),
  title: z.string(),
  status,
  scope: z.object({
    hosts: z.int().describe("Those that some of its evidence applies to"),
    fleet: z.int(),
  }),
  host_counts: counts,
  configcrates: z.array(z.object({ name: z.string(), ...tally })),
  traits: z.array(
    z.object({ name: z.string(), title: z.string(), condition: z.string(), ...tally }),
  ),
  documents: z.array(z.object({ id: z.string(), filename: z.string(), sha256: sha256Hex }))
    .optional().describe("Only with compliance.read. Without it, documents do not count."),
  waivers: z.array(z.object({
    match: z.array(z.string()),
    reason: z.string(),
    approved_by: z.string(),
    expires: z.string().nullable(),
    expired: z.boolean(),
    hosts: z.int().describe("Those that it waives now"),
  })),
  exceptions: z.array(hostFinding).describe("The first ten hosts that do not satisfy it"),
});
export type ControlReport = z.output<typeof control>;

const summary = z.object({
  slug: z.string(),
  title: z.string(),
  covers: z.string(),
  source: z.string().describe("built-in, or its file in the tree"),
  total: z.int(),
  counts,
});
export type FrameworkSummary = z.output<typeof summary>;

const report = summary.extend({
  generated_at: time,
  hosts: z.int(),
  warnings: z.array(z.string()),
  controls: z.array(control),
});
export type FrameworkReport = z.output<typeof report>;

const day = z.object({ date: z.iso.date(), total: z.int(), counts });
export type ComplianceDay = z.output<typeof day>;

const push = z.object({
  name: z.string(),
  frameworks: z.record(z.string(), z.string()),
  attempted_at: time.nullable(),
  delivered_at: time.nullable(),
  error: z.string().describe("Why the last attempt failed, or empty"),
});
export type GrcPush = z.output<typeof push>;
const pushes = z.object({ integrations: z.array(push) });

const DAYS_IN: Record<string, number> = { d: 1, mo: 30, y: 365 };

/** The days in `90`, `90d`, `6mo` or `2y`, from one day to a hundred years. */
export function periodDays(text: string): number | undefined {
  const [, amount, unit = "d"] = /^(\d{1,5})(d|mo|y)?$/.exec(text) ?? [];
  const days = Number(amount) * DAYS_IN[unit]!;
  return days >= 1 && days <= 36_500 ? days : undefined;
}

const period = z.string().refine(
  periodDays,
  "must be a number of days, or one such as 90d, 6mo or 1y, from a day to 100 years",
).default("365d");

export const complianceApi = {
  listFrameworks: route({
    method: "GET",
    path: "/api/v1/compliance/frameworks",
    summary: "Count the controls of each selected framework by status",
    access: "audit.read",
    response: z.object({ frameworks: z.array(summary), warnings: z.array(z.string()) }),
  }),
  getFramework: route({
    method: "GET",
    path: "/api/v1/compliance/frameworks/{slug}",
    summary: "Show every control of a framework, with its evidence",
    access: "audit.read",
    response: report,
  }),
  getControl: route({
    method: "GET",
    path: "/api/v1/compliance/frameworks/{slug}/controls/{controlID}",
    summary: "Show a control's evidence host by host, the worst first",
    access: "audit.read",
    query: z.object({
      limit: pageLimit(100, 5000),
      offset: pageOffset,
    }),
    response: control.extend({
      framework: z.object({ slug: z.string(), title: z.string() }),
      warnings: z.array(z.string()),
      hosts: z.array(hostFinding),
    }),
  }),
  complianceHistory: route({
    method: "GET",
    path: "/api/v1/compliance/frameworks/{slug}/history",
    summary: "List a framework's daily counts, oldest first",
    access: "audit.read",
    query: z.object({ days: pageLimit(90, 3650) }),
    response: z.object({ history: z.array(day) }),
  }),
  downloadReport: route({
    method: "GET",
    path: "/api/v1/report/compliance/{slug}",
    summary: "Download a framework's report",
    access: "audit.read",
    query: z.object({ format: z.enum(["pdf", "html"]).default("pdf") }),
    response: { contentType: "application/pdf" },
  }),
  downloadBundle: route({
    method: "GET",
    path: "/api/v1/report/audit-bundle/{slug}",
    summary: "Download a framework's signed audit bundle. compliance.read adds the documents.",
    access: "audit.read",
    query: z.object({ period }),
    response: { contentType: "application/zip" },
  }),
  bundleSigningKey: route({
    method: "GET",
    path: "/api/v1/report/signing-key",
    summary: "Show the Ed25519 public key that signs audit bundles, in hexadecimal",
    access: "audit.read",
    response: z.object({ public_key: z.string() }),
  }),
  exportOscal: route({
    method: "GET",
    path: "/api/v1/export/oscal",
    summary: "Export OSCAL 1.1.2 assessment results. It is a 404 unless export.oscal is set.",
    access: "compliance.read",
    query: z.object({
      findings: queryFlag.describe("Add a finding for each control"),
      framework: z.string().optional().describe("Default: every selected one"),
    }),
    response: z.object({ "assessment-results": z.record(z.string(), z.unknown()) }),
  }),
  listGrcPushes: route({
    method: "GET",
    path: "/api/v1/compliance/grc",
    summary: "Show how the last push to each GRC platform went",
    access: "compliance.read",
    response: pushes,
  }),
  pushGrc: route({
    method: "POST",
    path: "/api/v1/compliance/grc/push",
    summary: "Push to every GRC platform now",
    access: "admin",
    response: pushes,
  }),
};
