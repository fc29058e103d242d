/** What local users and peers may ask of a node about gitback. */
import { z } from "zod/v4";
import { sha256Hex, time } from "../../contract/fields.ts";
import {
  chain,
  envelope,
  heldProject,
  MOST_REFS,
  MOST_UPDATES,
  objectId,
  refName,
  refUpdate,
  shownRef,
} from "../../contract/swarm_gitback.ts";
import { puddleCard } from "../../contract/swarm_puddle.ts";
import { bytes, verb } from "../../swarm/rpc.ts";

const id = sha256Hex;

/** A file that waits on a node, for whoever knows its name. */
const parcelName = z.uuid();
export const parcel = z.object({ name: parcelName, size: z.int().min(0) });
export type Parcel = z.output<typeof parcel>;

export const readParcel = verb("parcel.read", { name: parcelName, offset: z.int().min(0) }, {
  bytes,
});

/** Proof that a puddle is on the asking envoy. */
const seat = z.object({ user: z.string(), card: puddleCard, invitation: chain.nullable() });
export type Seat = z.output<typeof seat>;
export const MOST_SEATS = 16;

export const forGitbackPeers = {
  /** The asker has news. The other pulls it, and then answers. `chain` is the author's. */
  offer: verb("gitback.offer", {
    id,
    chain,
    everywhere: z.boolean(),
    frontier: z.array(sha256Hex).max(2000),
  }, { digest: sha256Hex, hasAll: z.boolean() }),
  holds: verb("gitback.holds", { id }, { holds: z.boolean() }),
  pull: verb("gitback.pull", {
    id,
    landmarks: z.array(sha256Hex).max(2000),
    seats: z.array(seat).max(MOST_SEATS),
  }, { news: z.object({ envelopes: parcel, bundle: parcel }).nullable() }),
};

const pastPush = z.object({
  at: time,
  by: z.string(),
  ref: z.string(),
  oid: objectId.nullable(),
});

const summary = heldProject.omit({ members: true }).extend({
  supersedes: sha256Hex.nullable(),
  /** The caller's, which is not always active. */
  chain: chain.nullable(),
  standing: z.enum(["active", "expired", "revoked", "left", "none"]),
  /** Pushes that turned out to have come after their author's revocation. */
  setAside: z.array(pastPush),
});
export type ProjectSummary = z.output<typeof summary>;

const project = summary.extend({
  frontier: z.array(sha256Hex),
  refs: z.array(shownRef),
  head: z.string().nullable(),
});
export type OpenProject = z.output<typeof project>;

const refChange = z.object({
  name: refName,
  oid: objectId.nullable(),
  old: objectId.nullable(),
  force: z.boolean(),
});

const orphan = z.object({
  name: z.string(),
  handle: z.string(),
  why: z.string(),
  bytes: z.int(),
  onlyCopy: z.boolean(),
});
export type Orphan = z.output<typeof orphan>;

export const forGitback = {
  list: verb("gitback.list", {}, { projects: z.array(summary) }),
  /** Brings a project here, or up to date. With `join`, a caller who is a member has then joined. */
  open: verb(
    "gitback.open",
    { id, invitation: chain.nullable(), join: z.boolean() },
    project.shape,
  ),
  details: verb("gitback.details", { id }, {
    members: heldProject.shape.members,
    pushes: z.array(pastPush),
    /** The other hosts that answered, and have all that is here. */
    copies: z.array(z.string()),
  }),
  chainOf: verb("gitback.chain of", { id, tokenId: sha256Hex }, { chain }),
  download: verb("gitback.download", {
    id,
    wants: z.array(objectId).max(2 * MOST_REFS),
    haves: z.array(objectId).max(2 * MOST_REFS),
  }, parcel.shape),
  /** Adds to a bundle, or with `null` begins one. */
  upload: verb("gitback.upload", { id, name: parcelName.nullable(), bytes }, { name: parcelName }),
  takeObjects: verb("gitback.take objects", { id, name: parcelName }, {}),
  plan: verb("gitback.plan", { id, changes: z.array(refChange).max(MOST_UPDATES) }, {
    updates: z.array(refUpdate),
    parents: z.array(sha256Hex),
  }),
  /** Keeps an envelope of the caller's, and sends it round. */
  submit: verb("gitback.submit", { envelope }, {
    copies: z.array(z.string()),
    problems: z.array(z.string()),
    diverged: z.array(shownRef),
  }),
  /** Gives a project the objects of the one that it supersedes. */
  inherit: verb("gitback.inherit", { id, from: id }, {}),
  /** `kept` says why the copy has not been purged. */
  forget: verb("gitback.forget", { id, purge: z.boolean() }, { kept: z.string().nullable() }),
  orphans: verb("gitback.orphans", { remove: z.boolean() }, { orphans: z.array(orphan) }),
};
