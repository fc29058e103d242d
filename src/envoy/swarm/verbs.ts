/** What the envoy, local users and peers may ask of a node. */
import { z } from "zod/v4";
import { sha256Hex } from "../../contract/fields.ts";
import { blob, nodeState, orders } from "../../contract/swarm.ts";
import {
  artifactFile,
  artifactSummary,
  catalogEntry,
  label,
  platformPart,
} from "../../contract/swarm_curator.ts";
import { message, page, topic, topicName, topicSummary } from "../../contract/swarm_poolq.ts";
import { nameClaim, puddleCard, swarmName } from "../../contract/swarm_puddle.ts";
import { fileList, filesWanted } from "../../contract/swarm_sync.ts";
import { LOG_LEVELS } from "../../lib/log.ts";
import { USER_SUBSYSTEMS } from "../../policy/usercrates.ts";
import { bytes, verb } from "../../swarm/rpc.ts";

/** The envoy's first frame on a local connection. Nobody else can reach the node's socket. */
export const caller = z.object({
  /** `null` for the envoy itself, and for a user who has no socket of their own. */
  user: z.string().nullable(),
  grants: z.array(z.string()),
  isEnvoy: z.boolean(),
  /** It is the user that the envoy runs as, which is root. */
  isOwner: z.boolean().optional(),
});
export type Caller = z.output<typeof caller>;

const briefing = z.object({
  orders,
  servers: z.array(z.object({ url: z.string(), serverName: z.string(), ca: z.string() })),
  /** Who may have a puddle here. */
  puddleUsers: z.array(z.string()),
});
export type Briefing = z.output<typeof briefing>;

/** A node's first line of input. */
export const start = z.object({
  envoyId: z.string(),
  hostname: z.string(),
  folder: z.string(),
  socket: z.string(),
  listen: z.object({ host: z.string(), port: z.int() }),
  tls: z.object({ key: z.string(), cert: z.string(), ca: z.string() }),
  /** Whom to become. */
  ids: z.object({ uid: z.int(), gid: z.int() }).nullable(),
  logLevel: z.enum(LOG_LEVELS),
  briefing,
});
export type Start = z.output<typeof start>;

/** A user who has a puddle here, and where its helper last said that their home is. */
const home = z.object({ user: z.string(), home: z.string().optional() });
export type Home = z.output<typeof home>;

const index = z.int().min(0);

export const forEnvoy = {
  brief: verb("brief", briefing.shape, {}),
  /** Answers once the state is newer than `after`. */
  watch: verb("watch", { after: z.int() }, {
    revision: z.int(),
    state: nodeState,
    homes: z.array(home),
  }),
  read: verb("read", { id: sha256Hex, index }, { bytes }),
  /** The content has turned out not to be what it was said to be. */
  discard: verb("discard", { id: sha256Hex }, {}),
  upload: verb("upload", blob.shape, {}),
  files: verb("files", filesWanted.shape, fileList.shape),
};

export const forPeers = {
  map: verb("map", { id: sha256Hex }, { bytes }),
  get: verb("get", { id: sha256Hex, part: z.union([index, z.literal("list")]) }, { bytes }),
  takeOffer: verb("take offer", { lookup: sha256Hex }, { sealed: z.base64() }),
  page: verb("page", { id: sha256Hex, from: z.int() }, page.shape),
};

export const forPuddle = {
  /** Is refused as any other verb of the subsystem would be. */
  whoAmI: verb("who am i", { subsystem: z.enum(USER_SUBSYSTEMS) }, {
    envoyId: z.string(),
    hostname: z.string(),
    user: z.string(),
  }),
  /** The puddle counts as unlocked for as long as the connection lasts. */
  attend: verb("puddle.attend", { ...puddleCard.shape, home: z.string().max(4096).optional() }, {}),
  offer: verb("puddle.offer", { lookup: sha256Hex, sealed: z.base64().max(200_000) }, {
    expiresAt: z.number(),
  }),
  join: verb("puddle.join", { from: z.string(), lookup: sha256Hex }, { sealed: z.base64() }),
  claims: verb("puddle.claims", { name: swarmName }, { claims: z.array(nameClaim) }),
};

export const forCurator = {
  list: verb("curator.list", {}, { artifacts: z.array(artifactSummary) }),
  entry: verb("curator.entry", { id: sha256Hex }, {
    entry: catalogEntry.nullable(),
    retention: orders.shape.curator,
  }),
  /** `bytes` is the list of chunks. Unless the content is here already, `put` follows for each. */
  begin: verb("curator.begin", { ...blob.shape, bytes }, { wanted: z.boolean() }),
  put: verb("curator.put", { index, bytes }, {}),
  publish: verb("curator.publish", { entry: catalogEntry }, {}),
  /** Chooses the file that `fetch`, `read` and `discard` then mean on this connection. */
  open: verb("curator.open", { id: sha256Hex, tag: label, os: platformPart, arch: platformPart }, {
    name: z.string(),
    version: z.string(),
    file: artifactFile,
  }),
  /** Answers soon, with how much is here. */
  fetch: verb("curator.fetch", {}, { have: z.int(), whole: z.boolean() }),
  read: verb("curator.read", { index }, { bytes }),
  /** The node checks the file against its chunks, and drops it if the disk has damaged it. */
  doubt: verb("curator.doubt", {}, {}),
};

export const forPoolq = {
  /** Takes the topic's lock, until `commit` or the connection's end. */
  begin: verb("poolq.begin", { name: topicName }, {
    seq: z.int(),
    prev: sha256Hex.nullable(),
    maxBytes: z.int(),
  }),
  commit: verb("poolq.commit", { topic, message }, {}),
  topics: verb("poolq.topics", {}, { topics: z.array(topicSummary) }),
  /** Catches up with a topic. */
  head: verb("poolq.head", { id: sha256Hex }, topicSummary.shape),
  page: verb("poolq.page", { id: sha256Hex, from: z.int() }, page.shape),
  status: verb("poolq.status", {}, {
    topics: z.array(
      z.object({ topic_id: z.string(), name: z.string(), unsent: z.int(), set_aside: z.int() }),
    ),
  }),
};
