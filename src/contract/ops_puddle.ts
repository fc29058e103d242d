/** The ops-puddle: one key that several servers share, and that owns the spanner's stacks. */
import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { givenKey, spannerName } from "./spanner_roster.ts";

export const friendlyName = spannerName
  .refine((name) => !/^[0-9a-f]{64}$/i.test(name), "must not look like a key");

export const opsMember = z.object({
  pubkey: z.string().regex(/^ed25519:[0-9a-f]{64}$/),
  joined_at: time,
});
export type OpsMember = z.output<typeof opsMember>;

const opsPuddle = z.object({
  initialized: z.boolean(),
  friendly_name: z.string(),
  pubkey: z.string().describe("As ed25519:HEX"),
  member_pubkey: z.string().describe("Which of the members this server is"),
  members: z.array(opsMember),
  pair_pending: z.boolean(),
});
export type OpsPuddleStatus = z.output<typeof opsPuddle>;

const member_pubkey = givenKey.optional().describe("To be listed under. Default: the bolt's key");

export const opsPuddleApi = {
  opsPuddleStatus: route({
    method: "GET",
    path: "/api/v1/spanner/ops-puddle",
    summary: "Show the ops-puddle's name, key and members. It needs no secret.",
    access: "fleet.read",
    response: opsPuddle,
  }),
  initOpsPuddle: route({
    method: "POST",
    path: "/api/v1/spanner/ops-puddle/init",
    summary: "Make an ops-puddle, with this server as its first member",
    access: "admin",
    body: z.strictObject({ friendly_name: friendlyName, member_pubkey }),
    response: opsPuddle,
  }),
  pairOpsPuddle: route({
    method: "POST",
    path: "/api/v1/spanner/ops-puddle/pair",
    summary: "Make a code with which one server can join. It replaces any earlier one.",
    access: "admin",
    response: z.object({ code: z.string(), expires_at: time }),
  }),
  claimOpsPuddle: route({
    method: "POST",
    path: "/api/v1/spanner/ops-puddle/pair-claim",
    summary: "For a joining server: spend the pair code, and get the key",
    access: "admin",
    body: z.object({ code: z.string().min(1).max(200), joining_pubkey: givenKey }),
    response: z.object({
      seed_b64: z.base64().length(44),
      friendly_name: friendlyName,
      members: z.array(opsMember),
    }),
  }),
  joinOpsPuddle: route({
    method: "POST",
    path: "/api/v1/spanner/ops-puddle/join",
    summary: "Join another server's ops-puddle",
    access: "admin",
    body: z.strictObject({
      from_addr: z.string().min(1).max(300),
      code: z.string().min(1).max(200),
      token: z.string().regex(/^[!-~]{1,200}$/, "must be one word")
        .describe("An admin's of that server. It is not kept."),
      ca: z.string().max(16_384).optional().describe("Its CA in PEM, unless the roster has it"),
      member_pubkey,
    }),
    response: opsPuddle,
  }),
};
