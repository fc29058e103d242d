/** The routes that look at the fleet as a whole. */
import { z } from "zod/v4";
import { CONVERGENCE, envoy } from "./envoys.ts";
import { givenDuration, pageLimit, pageOffset, time } from "./fields.ts";
import { route } from "./route.ts";
import { runReport } from "./runs.ts";
import { traitsApi } from "./traits.ts";

/** What may hold of an envoy, whatever its status. */
export const CONDITIONS = [
  "problem",
  "drifting",
  "maintenance",
  "paused",
  "expiring",
  "revoked",
] as const;
export type Condition = typeof CONDITIONS[number];

export const ENVOY_ORDERS = ["hostname", "status", "seen", "run", "enrolled"] as const;

const counts = z.record(z.enum(CONVERGENCE), z.int());
export type StatusCounts = z.output<typeof counts>;

const sample = z.object({
  recorded_at: time,
  total: z.int(),
  converged: z.int(),
  degraded: z.int(),
  failed: z.int(),
  no_data: z.int(),
  offline: z.int(),
  changed: z.int().describe("Envoys whose last run corrected a drift"),
  diverged: z.int(),
});
export type Sample = z.output<typeof sample>;

const summary = z.object({
  total: z.int(),
  counts,
  conditions: z.record(z.enum(CONDITIONS), z.int()),
  tags: z.array(z.string()).describe("Every tag in use"),
  hosts: z.array(z.object({ hostname: z.string(), status: z.enum(CONVERGENCE) })),
});
export type FleetSummary = z.output<typeof summary>;

const foundEnvoy = envoy.extend({ os: z.string() });
export type FoundEnvoy = z.output<typeof foundEnvoy>;

const recentRun = runReport.pick({ id: true, status: true, trigger: true }).extend({
  hostname: z.string(),
  received_at: time,
  changed: z.array(z.string()).describe("Resources, as crate/name"),
  failed: z.array(z.string()),
});
export type RecentRun = z.output<typeof recentRun>;

export const overviewApi = {
  fleetSummary: route({
    method: "GET",
    path: "/api/v1/fleet/summary",
    summary: "Count the fleet by status, and give each host's",
    access: "fleet.read",
    response: summary,
  }),
  fleetHistory: route({
    method: "GET",
    path: "/api/v1/fleet/history",
    summary: "List the fleet's counts over time: the worst minute of each step, and then now",
    access: "fleet.read",
    query: z.object({ period: givenDuration.default("24h") }),
    response: z.object({ step_seconds: z.int(), samples: z.array(sample) }),
  }),
  searchEnvoys: route({
    method: "GET",
    path: "/api/v1/fleet/search",
    summary: "Find envoys by name, address, status, tag and trait",
    access: "fleet.read",
    query: z.object({
      // Each further star multiplies the work of a match.
      q: z.string().max(254)
        .refine((text) => text.split("*").length <= 5, "must have at most four stars")
        .optional().describe("Part of a hostname, address or tag, or a glob over hostnames"),
      status: z.enum(CONVERGENCE).optional(),
      condition: z.enum(CONDITIONS).optional().describe("Only `revoked` finds revoked envoys"),
      tag: z.array(z.string()).max(64).default([]),
      where: traitsApi.getInventory.query.shape.where,
      sort: z.enum(ENVOY_ORDERS).default("hostname")
        .describe("The worst status, the longest unseen, the latest run or enrolment first"),
      limit: pageLimit(50, 500),
      offset: pageOffset,
    }),
    response: z.object({
      envoys: z.array(foundEnvoy),
      total: z.int(),
      counts: counts.describe("Of those that every filter but `status` lets through"),
    }),
  }),
  matchTarget: route({
    method: "GET",
    path: "/api/v1/fleet/match",
    summary: "List the hosts that a target means. One that matches nobody is a 400.",
    access: "fleet.read",
    query: z.object({ target: z.string() }),
    response: z.object({ hostnames: z.array(z.string()) }),
  }),
  recentRuns: route({
    method: "GET",
    path: "/api/v1/fleet/runs",
    summary: "List the fleet's latest runs that changed something or failed",
    access: "fleet.read",
    query: z.object({ limit: pageLimit(20, 100) }),
    response: z.object({ runs: z.array(recentRun) }),
  }),
};
