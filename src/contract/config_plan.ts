/** A plan: what publishing a tree would do, as the hosts themselves see it. */
import { z } from "zod/v4";
import { TREE_UPLOAD, treeChanges } from "./config.ts";
import { orphan } from "./config_orphans.ts";
import { queryInteger } from "./fields.ts";
import { foundHosts } from "./policy_inputs.ts";
import { route } from "./route.ts";
import { question } from "./stream_kinds.ts";

const plannedChange = z.object({
  resource: z.string().describe("crate/name"),
  type: z.string(),
  action: z.enum(["created", "updated", "removed", "failed", "skipped", "unknown"]),
  summary: z.string().describe("What differs, or why it would fail or cannot be told"),
  diff: z.string().optional(),
});
export type PlannedChange = z.output<typeof plannedChange>;

const forecast = z.object({
  changes: z.array(plannedChange).describe("In the order of the run. What is right is left out"),
  orphans: z.array(orphan.omit({ since: true })).describe("What would no longer be managed"),
  held: z.string().optional().describe("Why the host would change nothing yet"),
});
export type Forecast = z.output<typeof forecast>;

export const planQuestion = question("plan", {
  asked: z.object({ policy: z.unknown(), lookups: foundHosts, timeoutMs: z.number() }),
  answer: forecast,
});

const planOutcome = treeChanges.extend({
  base_version: z.int().describe("The version that the tree was compared with"),
  affected_envoys: z.int().describe("How many were asked"),
  groups: z.array(forecast.extend({ hostnames: z.array(z.string()) }))
    .describe("Hosts that gave the same answer, the largest group first"),
  unanswered: z.array(z.object({ hostname: z.string(), reason: z.string() })),
  unmatched: z.array(z.string()).describe("Hosts that no block would match any more"),
});
export type PlanOutcome = z.output<typeof planOutcome>;

export const configPlanApi = {
  planTree: route({
    method: "POST",
    path: "/api/v1/config/plan",
    summary: "Have the envoys that a tree would affect check it, and change nothing",
    access: "config.publish",
    query: z.object({
      target: z.string().max(4096).optional().describe("Ask only the affected envoys among these"),
      timeout: queryInteger.pipe(z.number().min(1).max(240)).default(30)
        .describe("Seconds to wait for answers"),
    }),
    ...TREE_UPLOAD,
    response: planOutcome,
  }),
};
