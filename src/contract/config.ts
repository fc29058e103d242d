import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { MusterError } from "../lib/errors.ts";
import { ROLLOUT_STATES, staging } from "./config_rollout.ts";
import { problem, queryFlag, time } from "./fields.ts";
import { route } from "./route.ts";

/** The kind of signed document that carries a host's policy. */
export const POLICY_DOCUMENT = "policy";

/** The refusal of a publish during a freeze. The CLI gives it too, to spare a long upload. */
export function frozenError(until: string): MusterError {
  return new MusterError("conflict", `publishes are frozen until ${until}`, {
    hint: 'A rollback still works, and "muster config unfreeze" ends the freeze.',
    fields: { freeze_until: until },
  });
}

export const publishOrigin = z.string().min(1).max(4096).optional()
  .describe("Where it comes from. Default api:USER");

export const configStatus = z.object({
  healthy: z.boolean(),
  version: z.int(),
  last_error: z.string(),
  last_reload_at: z.string().describe("Empty only before the first load"),
  snapshot: z.string().describe("The name of that version"),
  freeze_until: time.nullable().describe("Null when publishes are allowed"),
  digest: z.string().describe("Of the tree being served"),
  files: z.int(),
  orphans: z.int().describe("Things on hosts whose resources have left the policy"),
  rollout: z.enum(ROLLOUT_STATES).nullable().describe("The state of the latest"),
  secrets_problem: z.string().describe("Why some envoys stay on their last policy, or empty"),
  envoys: z.object({
    total: z.int(),
    matched: z.int(),
    ahead: z.int().describe("Those that keep a later policy than a restored server has"),
    current: z.int().describe("Those whose last run was under the policy now served"),
  }),
});
export type ConfigStatus = z.output<typeof configStatus>;

/** A tree as a tar archive: the largest, and room for the archive's headers. */
export const TREE_UPLOAD = { upload: { contentType: "application/x-tar" }, bodyLimit: 320 * MIB };

export const treeChanges = z.object({
  changed_files: z.array(z.string()),
  added_files: z.array(z.string()).describe("Those of changed_files that are new"),
  removed_files: z.array(z.string()),
  warnings: z.array(problem),
});

export const publishOutcome = treeChanges.extend({
  version: z.int(),
  affected_envoys: z.int().describe("How many envoys get a different policy or lookup"),
});
export type PublishOutcome = z.output<typeof publishOutcome>;

const allow_unmatched = queryFlag.describe("Go on although a matched host would lose its match");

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
    query: z.object({ allow_unmatched }),
    response: configStatus.extend(publishOutcome.shape),
  }),
  confirmConfig: route({
    method: "POST",
    path: "/api/v1/config/confirm",
    summary: "After a restore or a failover, send this tree to envoys that have a later one",
    access: "admin",
    response: publishOutcome,
  }),
  publishTree: route({
    method: "POST",
    path: "/api/v1/config/publish",
    summary: "Validate a stacks tree, sent as a tar archive, and serve it",
    access: "config.publish",
    query: z.object({
      allow_unmatched,
      force: queryFlag.describe("Go on although it would undo another's publish or a rollback"),
      origin: publishOrigin,
      pulled: z.string().max(100).optional().describe("The snapshot last pulled into this copy"),
      expect_version: z.string().min(1).max(100).optional()
        .describe("Refuse unless this number or snapshot is being served"),
      ...staging.shape,
    }),
    ...TREE_UPLOAD,
    response: publishOutcome,
  }),
};
