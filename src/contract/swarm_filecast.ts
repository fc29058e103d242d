/** Filecast: a file that an admin sends to many hosts, which pass it among themselves. */
import { z } from "zod/v4";
import { givenDuration, queryFlag, queryInteger, time } from "./fields.ts";
import { route } from "./route.ts";
import { DELIVERY_STATES, OCTETS, PAYLOAD_LIMIT } from "./swarm.ts";

const HOSTNAME = /\{\{\s*hostname\s*\}\}/g;

/** Where a payload goes on one host. */
export function destinationOn(hostname: string, dest: string): string {
  return dest.replace(HOSTNAME, hostname);
}

const dest = z.string().max(4096)
  .regex(/^\/[^\0\r\n]*[^\0\r\n/]$/, "must be the absolute path of a file")
  .refine((path) => !/\/\.\.?(\/|$)/.test(path), 'must not have "." or ".." in it')
  .refine((path) => !/\{[{%]/.test(destinationOn("", path)), "may use {{ hostname }}, and no more");

const target = z.string().min(1).max(4096);

const payload = z.object({
  sha256: z.string(),
  name: z.string(),
  size: z.int(),
  target: z.string(),
  dest: z.string().nullable(),
  created_by: z.string(),
  created_at: time,
  revoked: z.boolean(),
  revoked_at: time.nullable(),
  total: z.int(),
  counts: z.record(z.enum(DELIVERY_STATES), z.int()),
});
export type Payload = z.output<typeof payload>;

const recipient = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  connected: z.boolean(),
  state: z.enum(DELIVERY_STATES),
  bytes: z.int(),
  dest: z.string().nullable(),
  error: z.string(),
  unreachable_peers: z.int(),
});
export type Recipient = z.output<typeof recipient>;

const payloadStatus = payload.extend({ envoys: z.array(recipient) });
export type PayloadStatus = z.output<typeof payloadStatus>;

const BASE = "/api/v1/swarm/filecast";

export const filecastApi = {
  listPayloads: route({
    method: "GET",
    path: `${BASE}/list`,
    summary: "List the payloads, newest first",
    access: "fleet.read",
    query: z.object({
      revoked: queryFlag.describe("Include the revoked"),
      json: queryFlag.describe("Give whole digests, and not their first 12 digits"),
    }),
    response: z.object({ payloads: z.array(payload) }),
  }),
  matchPayloadTarget: route({
    method: "GET",
    path: `${BASE}/match`,
    summary: "Show which envoys a target means, and whether the gates let each in",
    access: "fleet.read",
    query: z.object({ target }),
    response: z.object({
      count: z.int().describe("Of those that would get it"),
      envoys: z.array(
        z.object({ envoy_id: z.string(), hostname: z.string(), enabled: z.boolean() }),
      ),
    }),
  }),
  payloadStatus: route({
    method: "GET",
    path: `${BASE}/status/{sha256}`,
    summary: "Show how far a payload has come on each envoy. A digest's start will do.",
    access: "fleet.read",
    response: payloadStatus,
  }),
  brokenPayloads: route({
    method: "GET",
    path: `${BASE}/broken`,
    summary: "List the payloads that have failed somewhere, or wait for an unreachable envoy",
    access: "fleet.read",
    response: z.object({
      payloads: z.array(payloadStatus.extend({ reasons: z.array(z.string()) })),
    }),
  }),
  distributePayload: route({
    method: "POST",
    path: `${BASE}/distribute`,
    summary: "Send the request's body to a target, and to whatever matches it later",
    access: "admin",
    query: z.object({
      target,
      name: z.string().min(1).max(255).default("payload"),
      dest: dest.optional().describe("Where to put it. It may use `{{ hostname }}`."),
      size: queryInteger.optional().describe("If given, a body of another size is refused"),
      mode: z.string().regex(/^0?[0-7]{3}$/, "must be octal, such as 0644").default("0644"),
    }),
    upload: OCTETS,
    bodyLimit: PAYLOAD_LIMIT,
    status: 201,
    response: payload,
  }),
  revokePayload: route({
    method: "DELETE",
    path: `${BASE}/{sha256}`,
    summary: "Revoke a payload, and have envoys remove it",
    access: "admin",
    response: payload,
  }),
  purgePayloads: route({
    method: "POST",
    path: `${BASE}/purge`,
    summary: "Forget revoked payloads",
    access: "admin",
    query: z.object({ older_than: givenDuration.optional() }),
    response: z.object({ purged: z.int() }),
  }),
};
