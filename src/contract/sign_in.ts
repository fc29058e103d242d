/** The routes for one's own account: signing in, the password, sessions and the second factor. */
import { z } from "zod/v4";
import { newPassword } from "./accounts.ts";
import { time } from "./fields.ts";
import { PERMISSIONS, ROLES } from "./permissions.ts";
import { route } from "./route.ts";

/** `__Host-` makes browsers refuse it from any other host, a sibling domain included. */
export const SESSION_COOKIE = "__Host-muster_session";

/** A request with this header does not keep its session from going idle. */
export const BACKGROUND_HEADER = "x-muster-background";

const self = z.object({
  id: z.string().describe("Empty for a caller who is no user, such as the local admin"),
  username: z.string(),
  display_name: z.string(),
  email: z.string(),
  role: z.enum(ROLES),
  permissions: z.array(z.enum(PERMISSIONS)),
  auth_method: z.string(),
  totp_enabled: z.boolean(),
  recovery_codes_left: z.int(),
});
export type Self = z.output<typeof self>;

const session = z.object({
  id: z.string(),
  source: z.string().describe("The address that signed in"),
  user_agent: z.string(),
  created_at: time,
  active_at: time,
  current: z.boolean(),
});
export type SessionView = z.output<typeof session>;

const code = z.string().max(64);

export const signInApi = {
  login: route({
    method: "POST",
    path: "/api/v1/auth/login",
    summary: "Sign in with a password, and get a session cookie",
    access: "public",
    body: z.strictObject({
      username: z.string().max(128),
      password: z.string().max(1024),
      code: code.optional()
        .describe("A TOTP or recovery code. A 401 with `code_required` asks for one."),
    }),
    bodyLimit: 16 * 1024,
    response: self,
  }),
  logout: route({
    method: "POST",
    path: "/api/v1/auth/logout",
    summary: "End the caller's session",
    access: "auth",
    response: z.object({ signed_out: z.boolean().describe("False for a caller who has none") }),
  }),
  whoAmI: route({
    method: "GET",
    path: "/api/v1/auth/me",
    summary: "Say who is calling",
    access: "auth",
    response: self,
  }),
  changePassword: route({
    method: "PUT",
    path: "/api/v1/auth/password",
    summary: "Change the caller's password, and end their other sessions",
    access: "auth",
    body: z.strictObject({ current_password: z.string().max(1024), new_password: newPassword }),
    response: z.object({ changed: z.literal(true) }),
  }),
  listSessions: route({
    method: "GET",
    path: "/api/v1/auth/sessions",
    summary: "List where the caller is signed in",
    access: "auth",
    response: z.object({ sessions: z.array(session) }),
  }),
  endSession: route({
    method: "DELETE",
    path: "/api/v1/auth/sessions/{id}",
    summary: "End one of the caller's sessions",
    access: "auth",
    response: z.object({ id: z.string(), ended: z.literal(true) }),
  }),
  setUpTotp: route({
    method: "POST",
    path: "/api/v1/users/totp/setup",
    summary: "Make a TOTP secret for the caller. It counts once it is confirmed.",
    access: "auth",
    response: z.object({ url: z.string().describe("An otpauth URL") }),
  }),
  confirmTotp: route({
    method: "POST",
    path: "/api/v1/users/totp/confirm",
    summary: "Turn TOTP on with a first code. The recovery codes are shown this once.",
    access: "auth",
    body: z.strictObject({ code }),
    response: z.object({ enabled: z.literal(true), recovery_codes: z.array(z.string()) }),
  }),
  disableTotp: route({
    method: "POST",
    path: "/api/v1/users/totp/disable",
    summary: "Turn TOTP off with a TOTP or recovery code",
    access: "auth",
    body: z.strictObject({ code }),
    response: z.object({ disabled: z.literal(true) }),
  }),
};
