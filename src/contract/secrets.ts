import { Buffer } from "node:buffer";
import { z } from "zod/v4";
import { formatBytes, KIB } from "../lib/bytes.ts";
import { queryFlag } from "./fields.ts";
import { route } from "./route.ts";
import { secretPath } from "./secret_path.ts";

export const SECRET_LIMIT_BYTES = 128 * KIB;

export const secretValue = z.string().min(1, "must not be empty")
  .refine((value) => value.isWellFormed() && !value.includes("\0"), "must be text")
  .refine(
    (value) => Buffer.byteLength(value) <= SECRET_LIMIT_BYTES,
    `must be at most ${formatBytes(SECRET_LIMIT_BYTES)}`,
  );

const passphrase = z.string().max(1024).optional();
const newPassphrase = z.string().min(8).max(1024).optional();
const named = z.object({ path: secretPath });
const recorded = z.object({ recorded: z.literal(true) });
const affected = z.object({
  path: z.string(),
  affected: z.int().describe("How many envoys use or watch it"),
});

const secretsStatus = z.object({
  backend: z.enum(["local", "vault"]),
  locked: z.boolean(),
  passphrase: z.boolean().describe("Whether the local store needs one, and has no key file"),
  problem: z.string().describe("Why some envoys cannot be given their secrets, or empty"),
});
export type SecretsStatus = z.output<typeof secretsStatus>;

export const SECRETS_EVENTS = [
  "secrets_unlocked",
  "secrets_locked",
  "secrets_passphrase_rotated",
  "secrets_passphrase_reset",
] as const;

export const secretsApi = {
  secretsStatus: route({
    method: "GET",
    path: "/api/v1/secrets/status",
    summary: "Show the secrets backend, and whether it is locked",
    access: "admin",
    response: secretsStatus,
  }),
  listSecrets: route({
    method: "GET",
    path: "/api/v1/secrets",
    summary: "List the paths of the secrets",
    access: "admin",
    response: z.object({
      secrets: z.array(z.object({
        path: z.string(),
        in_use: z.boolean().describe("A tree being served, or server.yaml, names it"),
      })),
    }),
  }),
  getSecret: route({
    method: "GET",
    path: "/api/v1/secrets/value",
    summary: "Read a secret. This is audited",
    access: "admin",
    query: named,
    response: z.object({ path: z.string(), value: z.string() }),
  }),
  setSecret: route({
    method: "PUT",
    path: "/api/v1/secrets/value",
    summary: "Store a secret, and push it to the envoys that use it",
    access: "admin",
    body: named.extend({ value: secretValue }),
    response: affected.extend({ changed: z.boolean() }),
  }),
  deleteSecret: route({
    method: "DELETE",
    path: "/api/v1/secrets/value",
    summary: "Delete a secret",
    access: "admin",
    query: named.extend({ force: queryFlag.describe("Go on although it is in use") }),
    response: z.object({ path: z.string(), deleted: z.literal(true) }),
  }),
  lockSecrets: route({
    method: "POST",
    path: "/api/v1/secrets/lock",
    summary: "Have the server forget the local store's keys",
    access: "admin",
    body: z.object({}),
    response: secretsStatus,
  }),
  unlockSecrets: route({
    method: "POST",
    path: "/api/v1/secrets/unlock",
    summary: "Open the local store",
    access: "admin",
    body: z.object({ passphrase }),
    response: secretsStatus,
  }),
  rotateSecrets: route({
    method: "POST",
    path: "/api/v1/secrets/rotate",
    summary: "Encrypt the local store anew, under a new passphrase or key file",
    access: "admin",
    body: z.object({
      passphrase: passphrase.describe("The present one, if there is one"),
      new_passphrase: newPassphrase.describe("Without it, a new key file is made"),
    }),
    response: secretsStatus,
  }),
  resetSecrets: route({
    method: "POST",
    path: "/api/v1/secrets/reset",
    summary: "Set the local store aside, and start an empty one",
    access: "admin",
    body: z.object({
      confirm: z.literal(true, "must be true, since no secret can be read afterwards"),
      new_passphrase: newPassphrase,
    }),
    response: secretsStatus.extend({ set_aside: z.string().describe("Where the old store is") }),
  }),
  secretRotated: route({
    method: "POST",
    path: "/api/v1/secrets/rotated",
    summary: "Read a secret afresh, and notify the resources that watch it",
    access: "admin",
    body: named,
    response: affected,
  }),
  secretAccessed: route({
    method: "POST",
    path: "/api/v1/secrets/accessed",
    summary: "Record that a secret was read by other means",
    access: "admin",
    body: named,
    response: recorded,
  }),
  secretsEvent: route({
    method: "POST",
    path: "/api/v1/secrets/event",
    summary: "Record that the backend was locked, unlocked, rotated or reset by other means",
    access: "admin",
    body: z.object({ type: z.enum(SECRETS_EVENTS) }),
    response: recorded,
  }),
};
