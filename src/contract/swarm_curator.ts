/** Curator: a catalogue of signed artifacts, whose files stay on the envoys. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { route } from "./route.ts";
import { blob, BY_TICKET, OCTETS, PAYLOAD_LIMIT } from "./swarm.ts";
import { keyChain, publicKey, signature, swarmName } from "./swarm_puddle.ts";

/** A version or a tag. */
export const label = z.string().regex(
  /^[A-Za-z0-9][\w.+~-]{0,127}$/,
  "must be up to 128 letters, digits and . _ + ~ -, and start with a letter or a digit",
);
/** An OS or an architecture. `any` fits all. */
export const platformPart = z.string().regex(/^[a-z0-9_]{1,16}$/, "must be such as linux or amd64");

export const artifactFile = blob.extend({
  os: platformPart,
  arch: platformPart,
  filename: z.string().regex(/^(?!\.\.?$)[^\p{Cc}/\\]{1,255}$/u, "must be a file's name"),
  pushed_at: time,
});
export type ArtifactFile = z.output<typeof artifactFile>;

export const catalogBody = z.object({
  artifact_id: sha256Hex,
  name: swarmName,
  publisher: publicKey,
  chain: keyChain,
  serial: z.int().min(1).describe("One higher with each change"),
  updated_at: time,
  versions: z.array(z.object({ version: label, platforms: z.array(artifactFile).min(1).max(32) }))
    .max(1000).describe("Oldest first"),
  tags: z.array(z.object({ tag: label, version: label })).max(1000),
});
export type CatalogBody = z.output<typeof catalogBody>;

export const catalogEntry = z.object({ body: catalogBody, signature });
export type CatalogEntry = z.output<typeof catalogEntry>;

export const artifactSummary = z.object({
  artifact_id: z.string(),
  name: z.string(),
  publisher: z.string(),
  owner: z.string().describe("The publisher's name, if it has one that nobody contests"),
  latest: z.string().nullable(),
  versions: z.int(),
  size: z.int().describe("Of all its files"),
  updated_at: time,
  blocked: z.boolean(),
});
export type Artifact = z.output<typeof artifactSummary>;

const versionTable = z.object({
  artifact_id: z.string(),
  name: z.string(),
  versions: z.array(z.object({
    version: z.string(),
    tags: z.array(z.string()),
    expired: z.boolean(),
    platforms: z.array(artifactFile.extend({ holders: z.int() })),
  })).describe("Newest first"),
});
export type VersionTable = z.output<typeof versionTable>;

const blockState = z.object({ artifact_id: z.string(), blocked: z.boolean() });

const s3Scope = z.string().regex(
  /^(read|write)(:[\w.*?{},[\]-]{1,200})?$/,
  "must be read or write, with a glob over artifacts after a colon if wanted: write:app-*",
);
const s3Credential = z.object({
  access_key_id: z.string(),
  name: z.string(),
  scope: z.string(),
  created_at: time,
});
export type S3Credential = z.output<typeof s3Credential>;

const BASE = "/api/v1/swarm/curator";

export const curatorApi = {
  listArtifacts: route({
    method: "GET",
    path: `${BASE}/list`,
    summary: "List the artifacts",
    access: "fleet.read",
    response: z.object({ artifacts: z.array(artifactSummary) }),
  }),
  inspectArtifact: route({
    method: "GET",
    path: `${BASE}/inspect/{artifact_id}`,
    summary: "Give an artifact's signed entry. An id's start will do.",
    access: "fleet.read",
    response: artifactSummary.extend({ entry: catalogEntry }),
  }),
  artifactVersions: route({
    method: "GET",
    path: `${BASE}/versions/{artifact_id}`,
    summary: "List an artifact's versions and tags",
    access: "fleet.read",
    response: versionTable,
  }),
  resolveArtifact: route({
    method: "GET",
    path: `${BASE}/resolve`,
    summary: "Find the file that a tag or a version has for a platform",
    access: "public",
    query: z.object({
      artifact_id: sha256Hex,
      tag: label.default("latest"),
      os: platformPart.default("any"),
      arch: platformPart.default("any"),
    }),
    response: artifactFile.extend({
      artifact_id: z.string(),
      name: z.string(),
      version: z.string(),
      platforms: z.array(artifactFile),
    }),
  }),
  artifactBlob: route({
    method: "GET",
    path: `${BASE}/blob/{sha256}`,
    summary: "Download an artifact's file, which the server fetches from an envoy if it must",
    access: "public",
    response: OCTETS,
  }),
  curatorFleet: route({
    method: "GET",
    path: `${BASE}/fleet`,
    summary: "Show who publishes and who pulls, what is blocked, and what retention has taken",
    access: "fleet.read",
    response: z.object({
      publishers: z.array(
        z.object({ puddle_pubkey: z.string(), owner: z.string(), artifacts: z.int() }),
      ),
      pullers: z.array(
        z.object({ envoy_id: z.string(), hostname: z.string(), artifacts: z.array(z.string()) }),
      ),
      blocked: z.array(z.string()),
      retention: z.object({
        retention: z.string(),
        keep_versions: z.int(),
        expired_versions: z.int(),
        server_bytes: z.int(),
      }),
    }),
  }),
  blockArtifact: route({
    method: "POST",
    path: `${BASE}/block/{artifact_id}`,
    summary: "Refuse an artifact everywhere",
    access: "admin",
    response: blockState,
  }),
  unblockArtifact: route({
    method: "POST",
    path: `${BASE}/unblock/{artifact_id}`,
    summary: "Lift a block",
    access: "admin",
    response: blockState,
  }),
  createS3Credential: route({
    method: "POST",
    path: `${BASE}/s3-credentials`,
    summary: "Make a key for the S3 endpoint. Its secret is shown once.",
    access: "admin",
    body: z.object({ name: z.string().trim().min(1).max(100), scope: s3Scope }),
    status: 201,
    response: s3Credential.extend({ secret_access_key: z.string() }),
  }),
  listS3Credentials: route({
    method: "GET",
    path: `${BASE}/s3-credentials`,
    summary: "List the keys for the S3 endpoint",
    access: "admin",
    response: z.object({ credentials: z.array(s3Credential) }),
  }),
  revokeS3Credential: route({
    method: "DELETE",
    path: `${BASE}/s3-credentials/{access_key_id}`,
    summary: "Revoke a key for the S3 endpoint",
    access: "admin",
    response: s3Credential,
  }),

  browseCatalog: route({
    method: "GET",
    path: "/api/v1/swarm/node/artifacts",
    summary: "For envoys: list the artifacts",
    access: BY_TICKET,
    response: z.object({ artifacts: z.array(artifactSummary) }),
  }),
  getCatalogEntry: route({
    method: "GET",
    path: "/api/v1/swarm/node/artifacts/{artifact_id}",
    summary: "For envoys: an artifact's entry, and some envoys that hold each of its files",
    access: BY_TICKET,
    response: z.object({
      entry: catalogEntry,
      blocked: z.boolean(),
      holders: z.record(z.string(), z.array(z.string())),
    }),
  }),
  putCatalogEntry: route({
    method: "POST",
    path: "/api/v1/swarm/node/artifacts",
    summary: "For envoys: publish the next entry of an artifact",
    access: BY_TICKET,
    body: z.object({ entry: catalogEntry, user: z.string().max(256) }),
    response: z.object({}),
  }),
  putRelayedBlob: route({
    method: "PUT",
    path: "/api/v1/swarm/node/blobs/{id}",
    summary: "For envoys: upload a file that the server has asked for",
    access: BY_TICKET,
    upload: OCTETS,
    bodyLimit: PAYLOAD_LIMIT,
    response: z.object({}),
  }),
};
