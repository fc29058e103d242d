import { z } from "zod/v4";
import { parseDuration } from "../lib/duration.ts";
import { givenTime, pageLimit, queryInteger, time } from "./fields.ts";
import { route } from "./route.ts";

export const auditEvent = z.object({
  id: z.int(),
  type: z.string().describe("config_publish, task_run, workflow_run, or else the event type"),
  event_type: z.string(),
  operator: z.string().describe("The authenticated caller"),
  source: z.string().describe("The caller's address"),
  timestamp: time,
  summary: z.string(),
  payload: z.string().describe("JSON, exactly as it was hashed"),
  prev_hash: z.string(),
  hash: z.string(),
});
export type AuditEvent = z.output<typeof auditEvent>;

export const auditVerdict = z.object({
  valid: z.boolean(),
  entry_count: z.int(),
  first_broken: z.int().nullable(),
  error: z.string(),
  head: z.string().describe("The hash of the last entry, to keep somewhere else"),
  warnings: z.array(z.string()),
});
export type AuditVerdict = z.output<typeof auditVerdict>;

const since = z.string().refine(
  (text) => parseDuration(text) !== undefined || givenTime.safeParse(text).success,
  "must be a duration such as 24h, or an RFC 3339 time",
);

export const auditApi = {
  listAudit: route({
    method: "GET",
    path: "/api/v1/audit",
    summary: "List audit entries, newest first",
    access: "audit.read",
    query: z.object({
      since: since.optional(),
      operator: z.string().optional(),
      type: z.string().optional().describe("Matches type or event_type"),
      before: queryInteger.optional().describe("Only entries with a lower id, for paging"),
      limit: pageLimit(50, 200),
    }),
    response: z.object({ events: z.array(auditEvent) }),
  }),
  verifyAudit: route({
    method: "GET",
    path: "/api/v1/audit/verify",
    summary: "Check the whole audit chain",
    access: "audit.read",
    response: auditVerdict,
  }),
};
