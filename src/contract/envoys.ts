import { z } from "zod/v4";
import { DRIFT } from "./drift.ts";
import { givenTime, pageLimit, pageOffset, queryFlag, time } from "./fields.ts";
import { route } from "./route.ts";
import { streamEditRules } from "./stream_edit.ts";
import { notice, result } from "./stream_kinds.ts";

export const CONVERGENCE = ["converged", "degraded", "failed", "no data", "offline"] as const;
export type Convergence = typeof CONVERGENCE[number];

export type Drift = typeof DRIFT[number];

export const envoy = z.object({
  id: z.string(),
  hostname: z.string(),
  ipAddress: z.string(),
  enrolledAt: time,
  lastSeen: time.nullable(),
  revoked: z.boolean(),
  agentVersion: z.string(),
  connected: z.boolean(),
  status: z.enum(CONVERGENCE),
  drift: z.enum(DRIFT),
  lastRunAt: time.nullable(),
  tags: z.array(z.string()),
  maintenanceUntil: time.nullable(),
  pausedUntil: time.nullable(),
  pauseReason: z.string(),
  certificateExpiresAt: time,
  problems: z.array(z.string()).describe("What needs an operator, such as a clone or a bad clock"),
});
export type EnvoyView = z.output<typeof envoy>;

export const tag = z.string().regex(
  /^[\p{L}\p{N}_][\p{L}\p{N}_.:/=@+-]{0,127}$/u,
  "must be up to 128 letters, digits and . _ : / = @ + -",
);
const tags = z.object({ id: z.string(), tags: z.array(z.string()) });
const maintenance = z.object({ id: z.string(), until: time.nullable() });
const updateRequested = z.object({ status: z.literal("requested"), count: z.int() });

/** Wherever a path has an envoy's `{id}`, its hostname will do as well. */
export const envoysApi = {
  listEnvoys: route({
    method: "GET",
    path: "/api/v1/envoys",
    summary: "List envoys by hostname",
    access: "fleet.read",
    query: z.object({
      includeRevoked: queryFlag,
      limit: pageLimit(500, 5000),
      offset: pageOffset,
    }),
    response: z.object({
      envoys: z.array(envoy),
      total: z.int(),
      offset: z.int(),
      limit: z.int(),
      hasMore: z.boolean(),
      nextOffset: z.int(),
    }),
  }),
  getEnvoy: route({
    method: "GET",
    path: "/api/v1/envoys/{id}",
    summary: "Show one envoy",
    access: "fleet.read",
    response: envoy,
  }),
  getTags: route({
    method: "GET",
    path: "/api/v1/envoys/{id}/tags",
    summary: "Show an envoy's tags",
    access: "fleet.read",
    response: tags,
  }),
  setTags: route({
    method: "PUT",
    path: "/api/v1/envoys/{id}/tags",
    summary: "Replace an envoy's tags",
    access: "fleet.write",
    body: z.strictObject({ tags: z.array(tag).max(256) }),
    response: tags,
  }),
  setMaintenance: route({
    method: "PUT",
    path: "/api/v1/envoys/{id}/maintenance",
    summary: "Stop an envoy from changing its host until a time",
    access: "fleet.write",
    body: z.strictObject({ until: givenTime }),
    response: maintenance,
  }),
  clearMaintenance: route({
    method: "DELETE",
    path: "/api/v1/envoys/{id}/maintenance",
    summary: "End an envoy's maintenance",
    access: "fleet.write",
    response: maintenance,
  }),
  getEnvoyCompliance: route({
    method: "GET",
    path: "/api/v1/envoys/{id}/compliance",
    summary: "Say whether an envoy is in its declared state",
    access: "auth",
    response: z.object({
      envoy_id: z.string(),
      hostname: z.string(),
      status: z.enum(["compliant", "degraded", "failed", "no data", "offline"]),
      last_run_at: time.nullable(),
    }),
  }),
  updateEnvoy: route({
    method: "POST",
    path: "/api/v1/envoys/{id}/update",
    summary: "Make an envoy converge now, or when it next connects",
    access: "fleet.write",
    response: updateRequested,
  }),
  updateAllEnvoys: route({
    method: "POST",
    path: "/api/v1/envoys/update",
    summary: "Make every envoy converge now, or when it next connects",
    access: "fleet.write",
    response: updateRequested,
  }),
  revokeEnvoy: route({
    method: "POST",
    path: "/api/v1/envoys/{id}/revoke",
    summary: "Cut an envoy off for good, and free its hostname",
    access: "admin",
    response: envoy,
  }),
  fleetPublicKeys: route({
    method: "GET",
    path: "/api/v1/fleet/pubkeys",
    summary: "Map each hostname that is not revoked to its Ed25519 key, in hex",
    access: "public",
    response: z.record(z.string(), z.string()),
  }),
};

const directives = z.object({
  checkInMs: z.number(),
  jitterPercent: z.number(),
  convergeMs: z.number(),
  /** How long to wait for an answer before redialling. */
  answerMs: z.number(),
  /** 0 is for ever. */
  policyMaxAgeMs: z.number(),
  maintenanceUntil: z.number().nullable(),
  /** How long snapshots of files are kept. 0 is for ever. */
  retentionMs: z.number().default(0),
  /** The envoy converges whenever this changes. */
  updateSerial: z.number(),
  streamEdit: streamEditRules.optional(),
});
export type Directives = z.output<typeof directives>;

/** How the server wants an envoy to behave. Sent on connecting, and on every change. */
export const directivesNotice = notice("directives", directives);

const milliseconds = z.number().min(0).max(Date.UTC(9999, 0));
export const pause = z.object({
  until: milliseconds,
  reason: z.string().max(1000),
  by: z.string().max(256),
});
export type Pause = z.output<typeof pause>;

/** What an envoy has to say about itself. Sent on connecting, and on every change. */
export const conditionNotice = notice(
  "condition",
  z.object({ pause: pause.nullable(), policyProblem: z.string().max(4000) }),
);

/** A pause or, with `null`, a resume on the host, for the audit chain. */
export const pauseResult = result("pause", z.object({ at: milliseconds, pause: pause.nullable() }));
