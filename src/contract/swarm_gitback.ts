/** Gitback: git repositories that envoys copy among themselves, and who may use each. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { keyChain, MOST_REKEYS, publicKey, signature } from "./swarm_puddle.ts";

export const SCOPES = ["swarm-wide", "members-only"] as const;
export type Scope = typeof SCOPES[number];
export const ROLES = ["admin", "member"] as const;
export type Role = typeof ROLES[number];

/** In steps, each of which is a token or a rekey. */
export const CHAIN_CAP = 5;
export const CHAIN_WARNING = 3;
/** The refs that one envelope may move. */
export const MOST_UPDATES = 2000;

export const projectHandle = z.string().regex(
  /^[\w-][\w.-]{0,63}$/,
  "must be 1 to 64 letters, digits, dots, hyphens or underscores, with no leading dot",
);

export const objectId = z.string().regex(/^[0-9a-f]{40}$/, "must be a SHA-1 object id");

/** By git's own rules. `refs/kept/` is where a replica pins what has been pushed. */
export const refName = z.string().max(200).refine(
  (name) =>
    /^refs\/(?!kept\/)[^/]+\/./.test(name) &&
    !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/u.test(name) &&
    name.split("/").every((part) => new TextEncoder().encode(part).length <= 200),
  "must be a ref such as refs/heads/main",
);

export const token = z.object({
  issuer: publicKey,
  subject: publicKey,
  role: z.enum(ROLES),
  /** `null` in the founder's own, which is thus the same wherever it is made. */
  issued_at: time.nullable(),
  expires_at: time.nullable(),
  signature,
});
export type Token = z.output<typeof token>;

/** From the founder's key to its holder's. It proves itself against a project's id. */
export const chain = z.object({
  handle: projectHandle,
  steps: z.array(z.union([token, keyChain.element])).min(1).max(MOST_REKEYS + 1),
});
export type Chain = z.output<typeof chain>;

export const refUpdate = z.object({
  ref: refName,
  oid: objectId.nullable(),
  /** The envelopes whose value for this ref it knowingly replaces. */
  replaces: z.array(sha256Hex).max(256),
});
export type RefUpdate = z.output<typeof refUpdate>;

export const deed = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("found"), scope: z.enum(SCOPES), supersedes: sha256Hex.nullable() }),
  z.object({
    kind: z.literal("push"),
    updates: z.array(refUpdate).min(1).max(MOST_UPDATES),
    /** The branch that a clone should start on, if none has been named yet. */
    head: refName.nullable(),
  }),
  z.object({ kind: z.literal("invite"), invited: chain }),
  z.object({ kind: z.literal("revoke"), revoked: chain, reason: z.string().max(1000) }),
  z.object({ kind: z.literal("leave") }),
  z.object({ kind: z.literal("tombstone"), successor: sha256Hex }),
]);
export type Deed = z.output<typeof deed>;

/** A key that a puddle lets sign its pushes, and nothing else, while it is locked. */
export const deputy = z.object({ key: publicKey, signature });
export type Deputy = z.output<typeof deputy>;

/** One signed step of a project's history. */
export const envelope = z.object({
  deed,
  /** The newest envelopes that its author had. */
  parents: z.array(sha256Hex).max(1000),
  at: time,
  chain,
  deputy: deputy.nullable(),
  signature,
});
export type Envelope = z.output<typeof envelope>;

export const invitation = z.object({ format: z.literal(1), project_id: sha256Hex, chain });
export type Invitation = z.output<typeof invitation>;

export const rosterMember = z.object({
  puddle_pubkey: publicKey,
  role: z.enum(ROLES),
  token_id: sha256Hex,
  status: z.enum(["active", "expired", "revoked", "left"]),
  expires_at: time.nullable(),
  chain_depth: z.int(),
});
export type RosterMember = z.output<typeof rosterMember>;

/** A ref as git is shown it. */
export const shownRef = z.object({
  name: z.string(),
  oid: objectId,
  /** For the side of a divergence that has had to take another name, the ref that it was pushed to. */
  divergedFrom: z.string().nullable(),
});
export type ShownRef = z.output<typeof shownRef>;
