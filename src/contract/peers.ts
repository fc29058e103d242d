import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";

export const peerRole = z.enum(["primary", "peer"]);
export type PeerRole = z.output<typeof peerRole>;

const peerStatus = z.object({
  role: peerRole,
  primary_address: z.string().describe("Empty while a standby knows of none"),
  last_sync_at: time.nullable().describe("When this server last had all that its primary had"),
  files_synced: z.int().describe("How many files it had from there then"),
  config_version: z.int(),
  public_key: z.string(),
  problem: z.string().describe("Why a standby's last pull failed, or empty"),
  set_aside: z.string().describe("The backup of what it held before it last became a copy"),
  peers: z.array(z.object({
    addr: z.string(),
    role: peerRole.nullable(),
    config_version: z.int().nullable(),
    last_seen_at: time.nullable(),
    last_sync_at: time.nullable(),
    problem: z.string(),
  })),
});
export type PeerStatus = z.output<typeof peerStatus>;

/** What a server says of itself to its peers. */
export const standing = z.object({
  role: peerRole,
  config_version: z.int(),
  /** 0 for one that never was. */
  promoted_at: z.number(),
  /** Another text whenever more than check-in times has changed in the database. */
  revision: z.string(),
  audit_head: z.int(),
  synced_at: z.number().nullable(),
  problem: z.string(),
  addresses: z.object({ api: z.string(), grpc: z.string() }),
  ca: z.string(),
});
export type Standing = z.output<typeof standing>;

export const peerFiles = z.object({
  kept: z.array(z.string()).describe("What it keeps: each a setting's name, or a path"),
  files: z.array(
    z.object({ kept: z.string(), name: z.string(), mode: z.int(), sha256: sha256Hex }),
  ),
});

export const REVISION_HEADER = "x-muster-revision";
export const AUDIT_HEAD_HEADER = "x-muster-audit-head";

const peer = { access: { admits: "a peer's signature" } } as const;
const bytes = { contentType: "application/octet-stream" };

export const peersApi = {
  peerStatus: route({
    method: "GET",
    path: "/api/v1/peer/status",
    summary: "Show this server's role, and its peers",
    access: "fleet.read",
    response: peerStatus,
  }),
  promotePeer: route({
    method: "POST",
    path: "/api/v1/peer/promote",
    summary: "Make this server the primary",
    access: "admin",
    response: peerStatus,
  }),
  greetPeer: route({
    method: "POST",
    path: "/api/v1/peer/greet",
    summary: "For a peer: sign this server's role, version and CA",
    ...peer,
    body: z.object({ nonce: z.string().max(100), role: peerRole }),
    response: z.object({ standing: z.string(), signature: z.string() }),
  }),
  pullDatabase: route({
    method: "GET",
    path: "/api/v1/peer/database",
    summary: "For a standby: a gzipped copy of the database",
    ...peer,
    response: bytes,
  }),
  listPeerFiles: route({
    method: "GET",
    path: "/api/v1/peer/files",
    summary: "For a standby: list the keys, secrets and documents",
    ...peer,
    response: peerFiles,
  }),
  pullFile: route({
    method: "GET",
    path: "/api/v1/peer/files/{sha256}",
    summary: "For a standby: one of the files last listed",
    ...peer,
    response: bytes,
  }),
};
