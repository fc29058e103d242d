/** The swarm's substrate: what the server tells each envoy, and what it hears back. */
import { z } from "zod/v4";
import { GIB } from "../lib/bytes.ts";
import { pageLimit, pageOffset, sha256Hex } from "./fields.ts";
import { route, type SpecialAccess } from "./route.ts";
import { notice, question } from "./stream_kinds.ts";
import { heldProject, projectListing } from "./swarm_gitback.ts";
import { presence } from "./swarm_puddle.ts";
import { FOLDER_KINDS, kin, reportedFolder, trashRules } from "./swarm_sync.ts";

export const SUBSYSTEMS = [
  "filecast",
  "puddle",
  "curator",
  "poolq",
  "gitback",
  ...FOLDER_KINDS,
] as const;
export type Subsystem = typeof SUBSYSTEMS[number];

export const PAYLOAD_LIMIT = 64 * GIB;
/** The one name in every peer's certificate. Peers tell each other apart by their keys. */
export const PEER_NAME = "swarm.muster.invalid";
export const OCTETS = { contentType: "application/octet-stream" };

export const blob = z.object({
  sha256: sha256Hex,
  size: z.int().min(0).max(PAYLOAD_LIMIT),
  chunks_sha256: sha256Hex.describe("The digest of its list of chunks, by which peers ask for it"),
});
export type Blob = z.output<typeof blob>;

const cast = blob.extend({
  /** Higher for a later distribution. */
  serial: z.int(),
  dest: z.string().nullable(),
  mode: z.int(),
  /** The ids of some other envoys that it is for. */
  fellows: z.array(z.string()),
});
export type Cast = z.output<typeof cast>;

/** All that one envoy is to do in the swarm. Each replaces the last. */
export const orders = z.object({
  /** The subsystems that its gates let in. A newer server may name more than it knows. */
  open: z.array(z.string()),
  /** Shown to the server's API. */
  ticket: z.string(),
  /** Given once the envoy has reported its key. */
  tls: z.object({ key: z.string(), certificate: z.string(), ca: z.string() }).nullable(),
  /** Of the directory of peers. */
  peersVersion: z.string(),
  quota: z.number(),
  /** Bytes a second, or 0 for no cap. */
  bandwidth: z.number(),
  casts: z.array(cast).default([]),
  revoked: z.array(blob).default([]),
  blockedArtifacts: z.array(z.string()).default([]),
  curator: z.object({ retentionMs: z.number(), keepVersions: z.int() }),
  poolq: z.object({ retentionMs: z.number(), maxMessageBytes: z.int() }),
  kin: z.array(kin).default([]),
  /** By kind of folder. */
  trash: z.record(z.string(), trashRules).default({}),
});
export type Orders = z.output<typeof orders>;

export const DELIVERY_STATES = ["pending", "fetching", "complete", "failed", "evicted"] as const;

const delivery = z.object({
  sha256: sha256Hex,
  serial: z.int(),
  state: z.enum(DELIVERY_STATES),
  bytes: z.int().min(0),
  error: z.string().max(1000),
  /** How many of its fellows it has failed to reach, or been sent a wrong chunk by. */
  unreachable: z.int().min(0),
});
export type Delivery = z.output<typeof delivery>;

/** Of each kind of thing in a report. */
export const MOST_REPORTED = 10_000;

export const nodeState = z.object({
  /** `null` while it is not listening. Without a host, peers dial the address that the server sees. */
  listening: z.object({
    host: z.union([z.ipv4(), z.ipv6()]).nullable(),
    port: z.int().min(1).max(65535),
  })
    .nullable(),
  storeBytes: z.int().min(0),
  deliveries: z.array(delivery).max(MOST_REPORTED),
  puddles: z.array(presence).max(MOST_REPORTED),
  /** The `chunks_sha256` of each artifact's file that it holds. */
  artifacts: z.array(sha256Hex).max(MOST_REPORTED),
  projects: z.array(heldProject).max(MOST_REPORTED).default([]),
  folders: z.array(reportedFolder).max(MOST_REPORTED).default([]),
});
export type NodeState = z.output<typeof nodeState>;

export const report = nodeState.extend({ key: sha256Hex, problem: z.string().max(1000) });
export type Report = z.output<typeof report>;

/** Sent on connecting by an envoy that has had orders, and on every change. */
export const reportNotice = notice("swarm.report", report);
/** The directory of peers is now at this version. */
export const peersNotice = notice("swarm.peers", z.object({ version: z.string() }));

/** Has an envoy upload an artifact's file, for the server to relay. */
export const relayQuestion = question("swarm relay", { asked: blob, answer: z.object({}) });

export const peer = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  key: z.string(),
  address: z.string(),
});
export type Peer = z.output<typeof peer>;

/** How much an envoy needs the server to send a chunk that another envoy has had already. */
export const URGENCIES = ["none", "stalled", "alone"] as const;
export type Urgency = typeof URGENCIES[number];

export const BY_TICKET = { admits: "swarm ticket" } satisfies SpecialAccess;

const member = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  connected: z.boolean(),
  subsystems: z.array(z.enum(SUBSYSTEMS)),
  address: z.string().nullable(),
  store_bytes: z.int(),
  problem: z.string(),
});
export type Member = z.output<typeof member>;

export const swarmApi = {
  swarmStatus: route({
    method: "GET",
    path: "/api/v1/swarm/status",
    summary: "List the envoys that the gates let into the swarm",
    access: "fleet.read",
    query: z.object({
      limit: pageLimit(500, 5000),
      offset: pageOffset,
    }),
    response: z.object({
      subsystems: z.array(z.enum(SUBSYSTEMS)).describe("Those whose gates let any name in"),
      origin_bytes: z.int().describe("What the server has sent since it started"),
      total: z.int(),
      listening: z.int(),
      envoys: z.array(member),
    }),
  }),
  swarmPeers: route({
    method: "GET",
    path: "/api/v1/swarm/node/peers",
    summary: "For envoys: the peers and their keys, or what has changed since a version",
    access: BY_TICKET,
    query: z.object({ since: z.string().max(64).default("") }),
    response: z.object({
      version: z.string(),
      whole: z.boolean(),
      peers: z.array(peer),
      gone: z.array(z.string()),
    }),
  }),
  swarmProjects: route({
    method: "GET",
    path: "/api/v1/swarm/node/projects",
    summary: "For envoys: the gitback projects, and some envoys that hold each",
    access: BY_TICKET,
    response: z.object({ projects: z.array(projectListing) }),
  }),
  swarmChunk: route({
    method: "GET",
    path: "/api/v1/swarm/node/chunks/{id}/{index}",
    summary: "For envoys: one chunk, or with `list` their digests. A 409 means: ask a peer.",
    access: BY_TICKET,
    query: z.object({ urgency: z.enum(URGENCIES).default("none") }),
    response: OCTETS,
  }),
};
