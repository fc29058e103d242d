/** A rollout: how one version reaches the envoys that it affects. */
import { z } from "zod/v4";
import { givenDuration, queryInteger, time } from "./fields.ts";
import { route } from "./route.ts";

/** A count, or a percentage of the affected envoys. */
export const SHARE = /^(?:[1-9]\d{0,8}|(?:100|[1-9]\d?(?:\.\d+)?|0\.\d*[1-9]\d*)%)$/;

/** What makes a publish a staged one. */
export const staging = z.object({
  canary: z.string().min(1).max(4096)
    .refine(
      (text) => SHARE.test(text) || !/^(-?\d+|.*%)$/.test(text),
      "must be a count from 1, a percentage up to 100%, or a target",
    ).optional()
    .describe("Who gets it first: a count, a percentage of the affected envoys, or a target"),
  batch: z.string().regex(SHARE, "must be a count from 1, or a percentage up to 100%").optional()
    .describe("The size of each further wave. Without it, all the rest get it at once"),
  timeout: givenDuration.default("10m").describe("How long each wave has to converge"),
});
export type Staging = z.output<typeof staging>;

export const ROLLOUT_STATES = [
  "staging",
  "watching",
  "complete",
  "rolled_back",
  "superseded",
] as const;
export type RolloutState = typeof ROLLOUT_STATES[number];

const trouble = z.array(z.object({ hostname: z.string(), detail: z.string() }));

export const rolloutProgress = z.object({
  version: z.int(),
  base_version: z.int().describe("What a rollback goes back to"),
  state: z.enum(ROLLOUT_STATES),
  reason: z.string().describe("Why it was rolled back or superseded"),
  settled: z.boolean().describe("No reachable envoy has yet to run it"),
  started_at: time,
  deadline: time.nullable().describe("Of this wave, or of the rollback window"),
  wave: z.int().describe("From 1. It is 0 for a publish that is not staged"),
  canary_wave: z.boolean(),
  in_wave: z.array(z.string()).describe("The first 20 hostnames"),
  envoys: z.object({
    total: z.int().describe("All that it affects"),
    converged: z.int(),
    failed: z.int(),
    pending: z.int().describe("Given it, and yet to report"),
    away: z.int().describe("Given it, and not connected, paused or in maintenance"),
    waiting: z.int().describe("Not given it yet"),
  }),
  failures: trouble.describe("The first 20"),
  laggards: trouble.describe("The first 20 that are pending or away"),
});
export type RolloutProgress = z.output<typeof rolloutProgress>;

export const configRolloutApi = {
  getRollout: route({
    method: "GET",
    path: "/api/v1/config/rollout",
    summary: "Show how far a publish has come",
    access: "fleet.read",
    query: z.object({
      version: queryInteger.optional().describe("Default: the last that was not a rollback"),
    }),
    response: rolloutProgress,
  }),
  promoteRollout: route({
    method: "POST",
    path: "/api/v1/config/rollout/promote",
    summary: "Give a staged publish to all of its envoys now",
    access: "config.publish",
    response: rolloutProgress,
  }),
};
