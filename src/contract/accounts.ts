import { z } from "zod/v4";
import { givenDuration, time } from "./fields.ts";
import { ROLES } from "./permissions.ts";
import { route } from "./route.ts";

export const API_TOKEN_PREFIX = "svct_";

export const USERNAME = /^[A-Za-z0-9_][\w.@+-]{0,127}$/;

export const newPassword = z.string().min(8).max(1024);

const role = z.enum(ROLES);

export const user = z.object({
  id: z.string(),
  username: z.string(),
  role,
  auth_method: z.string().describe("basic, oidc or proxy"),
  totp_enabled: z.boolean(),
  display_name: z.string(),
  email: z.string(),
  ssh_public_key: z.string(),
  created_at: time,
});
export type User = z.output<typeof user>;

export const apiToken = z.object({
  id: z.string(),
  name: z.string(),
  user: z.string(),
  created_at: time,
  expires_at: time,
});
export type ApiToken = z.output<typeof apiToken>;

const oneLine = z.string().regex(/^\P{Cc}*$/u, "must be one line of text");

export const accountsApi = {
  listUsers: route({
    method: "GET",
    path: "/api/v1/users",
    summary: "List users",
    access: "admin",
    response: z.object({ users: z.array(user) }),
  }),
  createUser: route({
    method: "POST",
    path: "/api/v1/users",
    summary: "Create a user. The first one is always an admin.",
    access: { admits: "first user", or: "admin" },
    body: z.strictObject({
      username: z.string().regex(
        USERNAME,
        "must be up to 128 letters, digits and . _ @ + -",
      ),
      password: newPassword,
      role: role.default("viewer"),
    }),
    response: user,
    status: 201,
  }),
  updateUser: route({
    method: "PUT",
    path: "/api/v1/users/{id}",
    summary: "Change the given fields of a user",
    access: "admin",
    body: z.strictObject({
      role: role.optional(),
      display_name: oneLine.max(200).optional(),
      email: z.string().max(254).regex(/^([^\s@]+@[^\s@]+)?$/, "must be an e-mail address")
        .optional(),
      ssh_public_key: z.string().trim().max(16384)
        .regex(/^((ssh|ecdsa|sk)-\S+ [\w+/=]+( \P{Cc}*)?)?$/u, "must be one OpenSSH public key")
        .optional(),
    }),
    response: user,
  }),
  deleteUser: route({
    method: "DELETE",
    path: "/api/v1/users/{id}",
    summary: "Delete a user and their tokens",
    access: "admin",
    response: z.object({ id: z.string(), deleted: z.literal(true) }),
  }),
  resetPassword: route({
    method: "PUT",
    path: "/api/v1/users/{id}/password",
    summary: "Set a user's password, and end their sessions",
    access: "admin",
    body: z.strictObject({ password: newPassword, revoke_tokens: z.boolean().default(false) }),
    response: z.object({ id: z.string(), reset: z.literal(true), tokens_revoked: z.int() }),
  }),
  resetTotp: route({
    method: "DELETE",
    path: "/api/v1/users/{id}/totp",
    summary: "Turn TOTP off for a user who has lost their codes",
    access: "admin",
    response: z.object({ disabled: z.literal(true) }),
  }),
  listUserTokens: route({
    method: "GET",
    path: "/api/v1/users/{id}/tokens",
    summary: "List a user's tokens",
    access: "admin",
    response: z.object({ tokens: z.array(apiToken) }),
  }),
  revokeUserToken: route({
    method: "DELETE",
    path: "/api/v1/users/{id}/tokens/{token}",
    summary: "Revoke one of a user's tokens, by its id",
    access: "admin",
    response: z.object({ id: z.string(), revoked: z.literal(true) }),
  }),
  recordEmergencyAccess: route({
    method: "POST",
    path: "/api/v1/emergency-access",
    summary: "Record in the audit chain that the usual controls are being bypassed, and why",
    access: "admin",
    body: z.strictObject({ reason: z.string().trim().min(1).max(4000) }),
    response: z.object({ status: z.literal("recorded") }),
  }),
  createApiToken: route({
    method: "POST",
    path: "/api/v1/auth/tokens",
    summary: "Create an API token. Its value is shown this once.",
    access: "auth",
    body: z.strictObject({
      name: oneLine.min(1).max(200),
      expires_in: givenDuration.default("90d"),
      user: z.string().optional().describe("The owner. The local admin must name one."),
    }),
    response: apiToken.extend({ token: z.string() }),
    status: 201,
  }),
  listApiTokens: route({
    method: "GET",
    path: "/api/v1/auth/tokens",
    summary: "List the caller's tokens; for the local admin, everyone's",
    access: "auth",
    response: z.object({ tokens: z.array(apiToken) }),
  }),
  revokeApiToken: route({
    method: "DELETE",
    path: "/api/v1/auth/tokens/{id}",
    summary: "Revoke one of the caller's tokens; for the local admin, anyone's",
    access: "auth",
    response: z.object({ id: z.string(), revoked: z.literal(true) }),
  }),
};
