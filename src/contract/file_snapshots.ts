/** Snapshots: what files were before Muster changed them. Their content never leaves the host. */
import { z } from "zod/v4";
import { pageLimit, time } from "./fields.ts";
import { route } from "./route.ts";
import { question } from "./stream_kinds.ts";

export const fileSnapshot = z.object({
  id: z.string(),
  path: z.string(),
  taken_at: time,
  resource: z.string().describe("The crate/name that then changed it, or restore"),
  existed: z.boolean().describe("False where Muster made the file. Restoring that removes it"),
  size: z.int(),
  mode: z.int(),
  uid: z.int(),
  gid: z.int(),
});
export type FileSnapshot = z.output<typeof fileSnapshot>;

const listing = z.object({ snapshots: z.array(fileSnapshot), total: z.int() });
const restored = z.object({
  snapshot: fileSnapshot,
  held_resources: z.array(z.string())
    .describe("Those that manage the file, and now leave it until a new policy or a forced run"),
});

export const snapshotsQuestion = question("snapshots", {
  asked: z.object({ path: z.string().optional(), limit: z.int() }),
  answer: listing,
});

export const restoreQuestion = question("restore", {
  asked: z.object({ id: z.string() }),
  answer: restored,
});

export const fileSnapshotsApi = {
  listSnapshots: route({
    method: "GET",
    path: "/api/v1/envoys/{id}/snapshots",
    summary: "Ask a connected envoy what files were before it changed them, newest first",
    access: "fleet.read",
    query: z.object({
      path: z.string().max(4096).optional().describe("Only this file, or those in this folder"),
      limit: pageLimit(100, 5000),
    }),
    response: listing,
  }),
  restoreSnapshot: route({
    method: "POST",
    path: "/api/v1/envoys/{id}/snapshots/{snapshot}/restore",
    summary: "Put a file back as it was",
    access: "config.rollback",
    response: restored,
  }),
};
