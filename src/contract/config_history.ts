/** The routes for what was published before, going back to it, and holding publishes off. */
import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { publishOrigin, publishOutcome } from "./config.ts";
import { givenTime, pageLimit, time } from "./fields.ts";
import { route } from "./route.ts";

const paths = z.array(z.string());
const howMade = z.enum(["publish", "rollback", "reload"]);
export type HowMade = z.output<typeof howMade>;

const publishSummary = z.object({
  id: z.int(),
  kind: z.enum([...howMade.options, "record"]).describe("A record is one that a client posted"),
  version: z.int().nullable().describe("The version that it made"),
  operator: z.string().describe("A label. The caller, unless a record gave another"),
  actor: z.string().describe("The authenticated caller"),
  origin: z.string(),
  created_at: time,
  changed_files: paths,
  removed_files: paths,
});
export type PublishSummary = z.output<typeof publishSummary>;

const publishRecord = publishSummary.extend({ diff_summary: z.string().describe("Unified diff") });
export type PublishRecord = z.output<typeof publishRecord>;

const versionDetails = z.object({
  version: z.int(),
  snapshot: z.string(),
  kind: howMade,
  actor: z.string(),
  origin: z.string(),
  created_at: time,
  digest: z.string(),
  publish_id: z.int().nullable().describe("Null for a reload that changed nothing"),
});
export type VersionDetails = z.output<typeof versionDetails>;

const freezeState = z.object({ frozen: z.boolean(), freeze_until: time.nullable() });

export const configHistoryApi = {
  listPublishes: route({
    method: "GET",
    path: "/api/v1/config/publishes",
    summary: "List publish records, newest first, without their diffs",
    access: "fleet.read",
    query: z.object({ limit: pageLimit(20, 100) }),
    response: z.object({ publishes: z.array(publishSummary) }),
  }),
  recordPublish: route({
    method: "POST",
    path: "/api/v1/config/publishes",
    summary: "Record a publish that was made by other means. It changes no configuration",
    access: "config.publish",
    body: z.strictObject({
      operator: z.string().max(200).default(""),
      changed_files: paths.default([]),
      removed_files: paths.default([]),
      diff_summary: z.string().default(""),
    }),
    bodyLimit: 16 * MIB,
    response: publishRecord,
  }),
  getPublish: route({
    method: "GET",
    path: "/api/v1/config/publishes/{id}",
    summary: "Show one publish record, with its diff",
    access: "fleet.read",
    response: publishRecord,
  }),
  listVersions: route({
    method: "GET",
    path: "/api/v1/config/versions",
    summary: "List the snapshots of the tree, newest first. The first is being served",
    access: "fleet.read",
    response: z.object({ versions: z.array(z.string()), details: z.array(versionDetails) }),
  }),
  downloadTree: route({
    method: "GET",
    path: "/api/v1/config/versions/{version}/tree",
    summary: "Fetch a version's tree, by its number or snapshot, as a tar archive",
    access: "config.publish",
    response: { contentType: "application/x-tar" },
  }),
  rollbackConfig: route({
    method: "POST",
    path: "/api/v1/config/rollback/{version}",
    summary: "Serve an earlier tree again, by its number or snapshot, as a new version",
    access: "config.rollback",
    query: z.object({ origin: publishOrigin }),
    response: publishOutcome.extend({ rolled_back_to: z.int() }),
  }),
  freezeConfig: route({
    method: "POST",
    path: "/api/v1/config/freeze",
    summary: "Refuse publishes until a time",
    access: "config.publish",
    body: z.strictObject({ freeze_until: givenTime }),
    response: freezeState,
  }),
  unfreezeConfig: route({
    method: "POST",
    path: "/api/v1/config/unfreeze",
    summary: "End a freeze",
    access: "config.publish",
    response: freezeState,
  }),
};
