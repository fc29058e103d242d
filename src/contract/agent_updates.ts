import { z } from "zod/v4";
import { givenDuration, time } from "./fields.ts";
import { release } from "./releases.ts";
import { route } from "./route.ts";

const agentUpdate = z.object({
  id: z.string(),
  status: z.enum(["running", "complete", "halted", "cancelled"])
    .describe("`halted` once a host has failed"),
  target: z.string(),
  operator: z.string(),
  created_at: time,
  releases: z.array(release),
  hosts: z.array(z.object({
    hostname: z.string(),
    status: z.enum(["waiting", "updating", "updated", "failed", "skipped"]),
    reason: z.string(),
  })),
});
export type AgentUpdate = z.output<typeof agentUpdate>;

export const agentUpdatesApi = {
  latestAgent: route({
    method: "GET",
    path: "/api/v1/agent/latest",
    summary: "Give the version, digest and signature of the envoy for a platform",
    access: "public",
    query: z.object({
      os: z.string().max(20).default("linux"),
      arch: z.string().max(20).default("amd64"),
    }),
    response: release,
  }),
  downloadAgent: route({
    method: "GET",
    path: "/api/v1/agent/download/{os}/{arch}",
    summary: "The envoy for a platform",
    access: "public",
    response: { contentType: "application/octet-stream" },
  }),
  agentSigningKey: route({
    method: "GET",
    path: "/api/v1/agent/signing-key",
    summary: "Give the Ed25519 key that signs builds",
    access: "public",
    response: z.object({ public_key: z.string().describe("In hex") }),
  }),
  startAgentUpdate: route({
    method: "POST",
    path: "/api/v1/agent/update",
    summary: "Update envoys to the builds that the server hands out",
    access: "admin",
    status: 201,
    body: z.strictObject({
      target: z.string(),
      batch: z.int().min(1).max(1000).default(10)
        .describe("How many update at once, after the first has done so alone"),
      timeout: givenDuration.default("2m").describe("How long a new build has to check in"),
    }),
    response: agentUpdate,
  }),
  getAgentUpdate: route({
    method: "GET",
    path: "/api/v1/agent/update",
    summary: "Show the latest update of envoys",
    access: "fleet.read",
    response: z.object({ update: agentUpdate.nullable() }),
  }),
  cancelAgentUpdate: route({
    method: "POST",
    path: "/api/v1/agent/update/cancel",
    summary: "Start the update on no more hosts",
    access: "admin",
    response: agentUpdate,
  }),
};
