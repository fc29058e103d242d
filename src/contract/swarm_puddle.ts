/** A puddle is one person's Ed25519 identity, on however many envoys. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";

export const publicKey = sha256Hex;
export const signature = z.string().regex(/^[0-9a-f]{128}$/, "must be 128 hexadecimal digits");

/** Of a puddle, an artifact or a topic. It can never be taken for an id. */
export const swarmName = z.string().regex(
  /^(?![0-9a-fA-F]{64}$)[\w-][\w.-]{0,63}$/,
  "must be 1 to 64 letters, digits, dots, hyphens or underscores, with no leading dot, and not an id",
);

export const MOST_REKEYS = 64;

/** Each rekey, oldest first, signed by the key that it retires and by the one that follows. */
export const keyChain = z.array(
  z.object({ from: publicKey, to: publicKey, at: time, by_old: signature, by_new: signature }),
).max(MOST_REKEYS);
export type KeyChain = z.output<typeof keyChain>;

export const nameClaim = z.object({
  body: z.object({
    puddle_pubkey: publicKey,
    name: swarmName,
    claimed_at: time,
    supersedes: publicKey.nullable().describe("The key before the last rekey"),
  }),
  signature,
  chain: keyChain.describe("What proves `supersedes`"),
});
export type NameClaim = z.output<typeof nameClaim>;

/** What a user shows of their puddle. `proof` signs the envoy's id and the user's name. */
export const puddleCard = z.object({
  key: publicKey,
  chain: keyChain,
  claim: nameClaim.nullable(),
  proof: signature,
});
export type PuddleCard = z.output<typeof puddleCard>;

export const presence = puddleCard.extend({
  user: z.string().max(256),
  updatedAt: z.int().min(0).max(8e15),
  unlocked: z.boolean(),
  pairing: z.boolean(),
});
export type Presence = z.output<typeof presence>;

const puddleView = z.object({
  puddle_pubkey: z.string(),
  owner: z.string().describe("Its name, or empty"),
  owner_contested: z.boolean(),
  envoys: z.array(z.object({
    hostname: z.string(),
    user: z.string(),
    status: z.enum(["online", "offline"]),
    updated_at: time,
    initialized: z.boolean(),
    session_unlocked: z.boolean(),
    pair_pending: z.boolean(),
    rekey_pending: z.boolean(),
  })),
  envoy_count: z.int(),
  users: z.array(z.string()),
  session_unlocked: z.boolean(),
  retired_count: z.int(),
  rekey_pending: z.boolean(),
  last_updated: time,
  health: z.object({
    band: z.enum(["healthy", "warning", "degraded"]),
    reasons: z.array(z.string()),
  }),
});
export type PuddleView = z.output<typeof puddleView>;

const nameMap = z.object({
  updated_at: time.nullable(),
  names: z.record(z.string(), z.array(nameClaim)),
});
export type NameMap = z.output<typeof nameMap>;

export const puddleApi = {
  puddleFleet: route({
    method: "GET",
    path: "/api/v1/swarm/puddle/fleet",
    summary: "List the puddles, where each is, and its health",
    access: "fleet.read",
    response: z.object({
      generated_at: time,
      puddles: z.array(puddleView),
      totals: z.object({
        puddles: z.int(),
        envoys: z.int(),
        named: z.int(),
        unlocked: z.int(),
        unhealthy: z.int(),
      }),
    }),
  }),
  puddleNames: route({
    method: "GET",
    path: "/api/v1/swarm/puddle/names",
    summary: "Give every signed claim to a name. The reader verifies them.",
    access: "public",
    response: nameMap,
  }),
};
