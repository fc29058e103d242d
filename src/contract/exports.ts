/** Records for other systems. Each route is a 404 until its `export` setting is on. */
import { z } from "zod/v4";
import { CONVERGENCE } from "./envoys.ts";
import { givenTime, pageLimit, time } from "./fields.ts";
import { route } from "./route.ts";

const siemEvent = z.object({
  timestamp: time,
  hostname: z.string(),
  envoy_id: z.string(),
  run_id: z.string(),
  configcrate_name: z.string(),
  resource_name: z.string(),
  resource_type: z.string(),
  action: z.enum(["created", "updated", "removed", "noop", "failed"]),
  changed: z.boolean(),
  error: z.string().optional(),
  duration_ms: z.int(),
  run_status: z.enum(["converged", "degraded", "failed"]),
  source: z.literal("muster"),
  cursor: z.string().describe("Give the last one as `after` to get what follows it"),
});
export type SiemEvent = z.output<typeof siemEvent>;

const cmdbRecord = z.object({
  hostname: z.string(),
  ip: z.string(),
  envoy_id: z.string(),
  os: z.string(),
  os_version: z.string(),
  architecture: z.string(),
  kernel: z.string(),
  cpu_count: z.int(),
  memory_total: z.int().describe("Bytes"),
  compliance_status: z.string().describe("compliant when converged, and otherwise its convergence"),
  last_seen: time.nullable(),
  environment: z.string(),
  enrolled_at: time,
  uptime: z.int().describe("Seconds, when it was last seen"),
});
export type CmdbRecord = z.output<typeof cmdbRecord>;

export const exportsApi = {
  exportSiem: route({
    method: "GET",
    path: "/api/v1/export/siem",
    summary: "Export what each resource did, in the order that runs arrived. It needs export.siem.",
    access: "fleet.read",
    query: z.object({
      since: givenTime.optional().describe("Default: 24 hours ago, or with `after` no bound"),
      envoy: z.string().optional().describe("A hostname"),
      after: z.string().regex(/^\d{1,16}-\d{1,9}$/, "must be the cursor of an event").optional(),
      limit: pageLimit(1000, 10_000),
    }),
    response: z.array(siemEvent),
  }),
  exportCmdb: route({
    method: "GET",
    path: "/api/v1/export/cmdb",
    summary: "Export a record of each host. It needs export.cmdb.",
    access: "fleet.read",
    query: z.object({ status: z.enum(CONVERGENCE).optional(), environment: z.string().optional() }),
    response: z.array(cmdbRecord),
  }),
};
