/** Gitback: git repositories that envoys copy among themselves, and who may use each. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";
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
export const MOST_REFS = 10_000;
export const MOST_TOKENS = 1000;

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

/** One envoy's copy of a project. It says nothing of the content, not even a branch's name. */
export const heldProject = z.object({
  project_id: sha256Hex,
  handle: projectHandle,
  founder: publicKey,
  scope: z.enum(SCOPES),
  successor: sha256Hex.nullable(),
  digest: sha256Hex,
  /** How many envelopes stand. */
  length: z.int().min(0),
  size: z.int().min(0),
  diverged: z.int().min(0),
  pushedAt: time.nullable(),
  /** Those who have joined it on this host. */
  users: z.array(z.string().max(256)).max(1000),
  members: z.array(rosterMember).max(MOST_TOKENS),
});
export type HeldProject = z.output<typeof heldProject>;

export const projectListing = z.object({
  project_id: sha256Hex,
  /** Whether every envoy should have a copy. */
  everywhere: z.boolean(),
  holders: z.array(z.object({ envoy_id: z.string(), digest: z.string() })),
});
export type ProjectListing = z.output<typeof projectListing>;

const roster = z.object({
  project_id: z.string(),
  handle: z.string(),
  founder_puddle_pubkey: z.string(),
  members: z.array(rosterMember.extend({ name: z.string().describe("The puddle's, or empty") })),
  dr_scope: z.enum(SCOPES),
  member_fleet_count: z.int().describe("The envoys on which a member has joined it"),
});

const projectView = roster.omit({ members: true }).extend({
  owner: z.string().describe("The name of the founder's puddle, or empty"),
  member_count: z.int(),
  superseded_by: z.string().nullable(),
  diverged_refs: z.int(),
  last_push_at: time.nullable(),
  size_bytes: z.int(),
  copies: z.int(),
  current_copies: z.int().describe("Those that have all that the fullest has"),
  envoys: z.array(z.object({
    envoy_id: z.string(),
    hostname: z.string(),
    status: z.enum(["online", "offline"]),
    users: z.array(z.string()),
    current: z.boolean(),
  })).describe("The first 100, those with members first"),
});
export type ProjectView = z.output<typeof projectView>;

export const gitbackApi = {
  gitbackFleet: route({
    method: "GET",
    path: "/api/v1/swarm/gitback/fleet",
    summary: "List the gitback projects, and where their copies are",
    access: "fleet.read",
    response: z.object({
      generated_at: time,
      projects: z.array(projectView),
      totals: z.object({ projects: z.int(), envoys: z.int(), single_copy: z.int() }),
    }),
  }),
  gitbackRoster: route({
    method: "GET",
    path: "/api/v1/swarm/gitback/projects/{project_id}/roster",
    summary: "List a project's members and their tokens",
    access: "fleet.read",
    response: roster,
  }),
};
