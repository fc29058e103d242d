import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { problem, queryFlag } from "./fields.ts";
import { route } from "./route.ts";

/** The kind of signed document that carries a host's policy. */
export const POLICY_DOCUMENT = "policy";

export const configStatus = z.object({
  healthy: z.boolean(),
  version: z.int(),
  last_error: z.string(),
  last_reload_at: z.string().describe("Empty only before the first load"),
  digest: z.string().describe("Of the tree being served"),
  files: z.int(),
  envoys: z.object({
    total: z.int(),
    matched: z.int(),
    current: z.int().describe("Those whose last run was under the policy now served"),
  }),
});
export type ConfigStatus = z.output<typeof configStatus>;

export const publishOutcome = z.object({
  version: z.int(),
  changed_files: z.array(z.string()),
  removed_files: z.array(z.string()),
  affected_envoys: z.int().describe("How many envoys get a different policy"),
  warnings: z.array(problem),
});
export type PublishOutcome = z.output<typeof publishOutcome>;

export const configApi = {
  configStatus: route({
    method: "GET",
    path: "/api/v1/config/status",
    summary: "Show the state of the configuration being served",
    access: "fleet.read",
    response: configStatus,
  }),
  reloadConfig: route({
    method: "POST",
    path: "/api/v1/config/reload",
    summary: "Read the live tree from disk again",
    access: "config.publish",
    response: configStatus.extend(publishOutcome.shape),
  }),
  publishTree: route({
    method: "POST",
    path: "/api/v1/config/publish",
    summary: "Validate a stacks tree, sent as a tar archive, and serve it",
    access: "config.publish",
    query: z.object({
      allow_unmatched: queryFlag.describe("Go on although a matched host would lose its match"),
    }),
    upload: { contentType: "application/x-tar" },
    // The largest tree, and room for the archive's headers.
    bodyLimit: 320 * MIB,
    response: publishOutcome,
  }),
};
