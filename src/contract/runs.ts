import { z } from "zod/v4";
import { DRIFT } from "./drift.ts";
import { pageLimit, time } from "./fields.ts";
import { route } from "./route.ts";
import { result } from "./stream_kinds.ts";

export const resourceResult = z.object({
  configcrate: z.string(),
  name: z.string(),
  type: z.string(),
  action: z.enum(["created", "updated", "removed", "noop", "failed", "skipped"]),
  changed: z.boolean(),
  summary: z.string().optional().describe("What differed, or why it was skipped"),
  diff: z.string().optional(),
  output: z.string().optional(),
  error: z.string().optional(),
  streak: z.int().optional().describe("Runs in a row that corrected it, under an unchanged policy"),
  duration_ms: z.number(),
});
export type ResourceResult = z.output<typeof resourceResult>;

export const runReport = z.object({
  id: z.string().max(64),
  policy_hash: z.string().max(64),
  inputs_hash: z.string().max(64).optional().describe("Of its lookups and rotations of secrets"),
  trigger: z.string().max(32).describe(
    "start, policy, interval, forced, drift, resume, restore or apply",
  ),
  status: z.enum(["converged", "degraded", "failed"]),
  drift: z.enum(DRIFT),
  started_at: time,
  finished_at: time,
  resources: z.array(resourceResult),
});
export type RunReport = z.output<typeof runReport>;

export const runResult = result("run", runReport);

export const runsApi = {
  listRuns: route({
    method: "GET",
    path: "/api/v1/envoys/{id}/runs",
    summary: "List an envoy's stored runs, newest first",
    access: "fleet.read",
    query: z.object({ limit: pageLimit(20, 100) }),
    response: z.object({ runs: z.array(runReport) }),
  }),
};
