import { z } from "zod/v4";
import { givenDuration, hostname, hostnameGlob, time } from "./fields.ts";
import { route } from "./route.ts";
import { storedDocument } from "./signed_document.ts";

export const enrollToken = z.object({
  id: z.string(),
  pattern: z.string(),
  uses: z.int(),
  uses_left: z.int(),
  replace: z.boolean(),
  created_by: z.string(),
  created_at: time,
  expires_at: time,
});
export type EnrollToken = z.output<typeof enrollToken>;

export const registration = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  certificate: z.string(),
  trust: storedDocument,
  sent_on: z.boolean().optional().describe("Another bolt of the spanner has enrolled it"),
});
export type Registration = z.output<typeof registration>;

/** The `code` of the refusal that tells an envoy to make a new key. */
export const KEY_USED = "key_used";

export const enrollmentApi = {
  register: route({
    method: "POST",
    path: "/api/v1/bootstrap/register",
    summary: "Enrol a host. The token is the bearer token; a trusted network needs none.",
    access: { admits: "enrollment" },
    body: z.object({ hostname, csr: z.string().max(8192) }),
    response: registration,
    status: 201,
  }),
  createEnrollToken: route({
    method: "POST",
    path: "/api/v1/enroll-tokens",
    summary: "Create an enrolment token. Its value is shown this once.",
    access: "admin",
    body: z.strictObject({
      pattern: hostnameGlob.optional(),
      ttl: givenDuration.default("24h"),
      uses: z.int().min(1).max(1_000_000).default(1),
      replace: z.boolean().default(false).describe("May take a hostname from another envoy"),
    }),
    response: enrollToken.extend({
      token: z.string(),
      command: z.string().describe("The line that installs and enrols an envoy"),
      server_url: z.string(),
      ca_fingerprint: z.string(),
    }),
    status: 201,
  }),
  listEnrollTokens: route({
    method: "GET",
    path: "/api/v1/enroll-tokens",
    summary: "List the enrolment tokens that can still be used",
    access: "admin",
    response: z.object({ tokens: z.array(enrollToken) }),
  }),
  revokeEnrollToken: route({
    method: "DELETE",
    path: "/api/v1/enroll-tokens/{id}",
    summary: "Revoke an enrolment token",
    access: "admin",
    response: z.object({ id: z.string(), revoked: z.literal(true) }),
  }),
};
