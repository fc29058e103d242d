import { z } from "zod/v4";
import { AGE_RECIPIENT } from "../lib/age.ts";
import { time } from "./fields.ts";
import { route } from "./route.ts";

const recipient = z.string().regex(AGE_RECIPIENT, "must be an age recipient, age1...").optional()
  .describe("Encrypt it to this age recipient");

const snapshot = z.object({ path: z.string(), size: z.int(), created_at: time });
export type Snapshot = z.output<typeof snapshot>;

const replicaStatus = z.object({
  url: z.string(),
  running: z.boolean().describe("Whether Litestream is"),
  lag_seconds: z.number().describe("At most how old the oldest change is that the replica lacks"),
  synced_at: time.nullable().describe("When it was last known to hold the whole database"),
  files: z.int().describe("How many are beside it"),
  files_synced_at: time.nullable().describe("When those were last known to be current"),
  problem: z.string().describe("With its remedy, or empty"),
});
export type ReplicaStatus = z.output<typeof replicaStatus>;

export const backupApi = {
  createSnapshot: route({
    method: "POST",
    path: "/api/v1/backup/snapshot",
    summary: "Write a backup into backup.dir on the server",
    access: "backup.manage",
    status: 201,
    body: z.strictObject({ recipient }),
    response: snapshot,
  }),
  downloadBackup: route({
    method: "GET",
    path: "/api/v1/backup/download",
    summary: "A new backup, which holds all the fleet's keys",
    access: "backup.manage",
    query: z.object({ recipient }),
    response: { contentType: "application/gzip" },
  }),
  backupStatus: route({
    method: "GET",
    path: "/api/v1/backup/status",
    summary: "List the snapshots on the server, and show the state of the replica",
    access: "backup.manage",
    response: z.object({
      snapshots: z.array(snapshot).describe("Newest first"),
      replica: replicaStatus.nullable(),
    }),
  }),
};
