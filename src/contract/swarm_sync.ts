/** Longdrawer and lockbox: a person's folder, kept the same on each envoy that has their puddle. */
import { z } from "zod/v4";
import { pageLimit, pageOffset, time } from "./fields.ts";
import { route } from "./route.ts";
import { question } from "./stream_kinds.ts";

export const FOLDER_KINDS = ["longdrawer", "lockbox"] as const;
export type FolderKind = typeof FOLDER_KINDS[number];
export const folderKind = z.enum(FOLDER_KINDS);

/** How many other hosts one folder is synced with. */
export const MOST_KIN = 32;

/** Another account that has shown the same key as a user of this envoy. */
export const kin = z.object({
  key: z.string(),
  envoy_id: z.string(),
  hostname: z.string(),
  user: z.string(),
  kinds: z.array(z.string()),
});
export type Kin = z.output<typeof kin>;

export const trashRules = z.object({ bytes: z.number(), ms: z.number() });
export type TrashRules = z.output<typeof trashRules>;

/** `missing` and `held` wait for the user. */
export const FOLDER_STATES = ["idle", "syncing", "missing", "held", "failed"] as const;

/** It names no file. For lockbox, it counts what is encrypted. */
export const folderStatus = z.object({
  kind: folderKind,
  state: z.enum(FOLDER_STATES),
  files: z.int().min(0),
  size: z.number().min(0),
  conflicts: z.int().min(0),
  problems: z.int().min(0),
  /** The same wherever the content is. */
  digest: z.string().max(64),
  unlocked: z.boolean(),
});
export type FolderStatus = z.output<typeof folderStatus>;

export const reportedFolder = folderStatus.extend({ user: z.string().max(256) });
export type ReportedFolder = z.output<typeof reportedFolder>;

/** For lockbox, `name` is an opaque id. */
export const fileList = z.object({
  total: z.int(),
  files: z.array(z.object({ name: z.string(), size: z.number(), modified_at: time })),
});
export type FileList = z.output<typeof fileList>;

export const filesWanted = z.object({
  kind: folderKind,
  user: z.string(),
  offset: z.int().min(0),
  limit: z.int().min(1).max(1000),
});
export const filesQuestion = question("swarm files", { asked: filesWanted, answer: fileList });

const mesh = z.object({
  puddle_pubkey: z.string(),
  owner: z.string().describe("The puddle's name, or empty"),
  in_sync: z.boolean().describe("Whether all its envoys last had the same content"),
  envoys: z.array(z.object({
    envoy_id: z.string(),
    hostname: z.string(),
    user: z.string(),
    status: z.enum(["online", "offline"]),
    state: z.enum([...FOLDER_STATES, "rekey_pending"]),
    file_count: z.int(),
    total_bytes: z.number(),
    conflict_count: z.int().describe("Always 0 for lockbox"),
    problem_count: z.int(),
    unlocked: z.boolean().describe("Always false for longdrawer"),
  })),
});
export type Mesh = z.output<typeof mesh>;

const fleet = z.object({
  generated_at: time,
  meshes: z.array(mesh),
  totals: z.object({ meshes: z.int(), envoys: z.int(), out_of_sync: z.int() }),
});
export type FolderFleet = z.output<typeof fleet>;

const paged = z.object({
  limit: pageLimit(500, 1000),
  offset: pageOffset,
});
const listed = z.object({
  envoy_id: z.string(),
  hostname: z.string(),
  user: z.string(),
  total: z.int(),
});

export const syncApi = {
  longdrawerFleet: route({
    method: "GET",
    path: "/api/v1/swarm/longdrawer/fleet",
    summary: "List each puddle's longdrawer, and its state on each envoy",
    access: "fleet.read",
    response: fleet,
  }),
  longdrawerFiles: route({
    method: "GET",
    path: "/api/v1/swarm/longdrawer/envoy/{id}/users/{user}/files",
    summary: "Ask an envoy for the files in a user's longdrawer",
    access: "admin",
    query: paged,
    response: listed.extend({
      files: z.array(z.object({ path: z.string(), size: z.number(), modified_at: time })),
    }),
  }),
  lockboxFleet: route({
    method: "GET",
    path: "/api/v1/swarm/lockbox/fleet",
    summary: "List each puddle's lockbox, and its state on each envoy",
    access: "fleet.read",
    response: fleet,
  }),
  lockboxFiles: route({
    method: "GET",
    path: "/api/v1/swarm/lockbox/envoy/{id}/users/{user}/files",
    summary: "Ask an envoy for the encrypted files in a user's lockbox. They have no names.",
    access: "admin",
    query: paged,
    response: listed.extend({
      files: z.array(z.object({ id: z.string(), size: z.number(), modified_at: time })),
    }),
  }),
};
