/** The stacks that a spanner shares, as a members-only gitback project of its ops-puddle. */
import { z } from "zod/v4";
import { sha256Hex, time } from "./fields.ts";
import { opsMember } from "./ops_puddle.ts";
import { route } from "./route.ts";
import { givenKey, signature } from "./spanner_roster.ts";
import { envelope } from "./swarm_gitback.ts";

export const STACKS_HANDLE = "stacks";

const sharedCommit = z.object({
  commit: z.string(),
  kind: z.enum(["publish", "rollback"]),
  bolt_id: z.string(),
  actor: z.string(),
  origin: z.string(),
  created_at: time,
});
export type SharedCommit = z.output<typeof sharedCommit>;

const conflict = sharedCommit.extend({
  paths: z.array(z.string()).describe("Up to 100 files in which it differs from the head"),
});
export type Conflict = z.output<typeof conflict>;

const stacksStatus = z.object({
  tracked: z.boolean(),
  project_id: z.string(),
  url: z.string(),
  scope: z.string().describe("Empty until the project's founding has arrived"),
  head: sharedCommit.nullable().describe("What every bolt is to serve"),
  bolts: z.array(z.object({
    bolt_id: z.string(),
    state: z.enum(["current", "behind", "stuck", "stale", "untracked"]),
    problem: z.string().describe("Why it is stuck or stale"),
  })),
  conflicts: z.array(conflict).describe("Publishes that crossed another, and are not served"),
});
export type StacksStatus = z.output<typeof stacksStatus>;

/** Those that the caller believes the server to use. It refuses if they are not. */
const folders = z.strictObject({
  key_file: z.string().optional(),
  secrets_dir: z.string().optional(),
  ops_puddle_dir: z.string().optional(),
  member_pubkey: givenKey.optional(),
});
export type Folders = z.output<typeof folders>;

const asking = z.object({
  proof: signature.describe("The ops-puddle's, over the calling bolt's key"),
  landmarks: z.array(sha256Hex).max(2000),
});
const bolt = { access: { admits: "bolt signature" } } as const;

export const spannerStacksApi = {
  configVersion: route({
    method: "GET",
    path: "/api/v1/config/version",
    summary: "Give the version being served, and in a spanner how far it has spread",
    access: "fleet.read",
    response: z.object({
      version: z.int(),
      stacks: stacksStatus.nullable().describe("Null outside a spanner"),
    }),
  }),
  stacksStatus: route({
    method: "GET",
    path: "/api/v1/spanner/stacks",
    summary: "Show the shared stacks: their head, which bolts serve it, and any conflict",
    access: "fleet.read",
    response: stacksStatus,
  }),
  initStacks: route({
    method: "POST",
    path: "/api/v1/spanner/stacks/init",
    summary: "Found the shared stacks, with the tree being served as their first commit",
    access: "admin",
    body: folders,
    response: stacksStatus,
  }),
  joinStacks: route({
    method: "POST",
    path: "/api/v1/spanner/stacks/join",
    summary: "Serve the shared stacks, in place of this bolt's own",
    access: "admin",
    body: folders,
    response: stacksStatus,
  }),
  resolveStacks: route({
    method: "POST",
    path: "/api/v1/spanner/stacks/resolve",
    summary: "Close every conflict in favour of the head. Their commits stay in its history.",
    access: "config.publish",
    response: stacksStatus,
  }),
  downloadCommit: route({
    method: "GET",
    path: "/api/v1/spanner/stacks/commits/{commit}/tree",
    summary: "Fetch the tree of a commit of the shared stacks, as a tar archive",
    access: "config.publish",
    response: { contentType: "application/x-tar" },
  }),
  stacksEnvelopes: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/stacks/envelopes",
    summary: "For a bolt of the ops-puddle: the signed history that it lacks",
    ...bolt,
    body: asking,
    response: z.object({
      envelopes: z.array(envelope),
      frontier: z.array(sha256Hex),
      members: z.array(opsMember),
    }),
  }),
  stacksBundle: route({
    method: "POST",
    path: "/api/v1/spanner/exchange/stacks/bundle",
    summary: "For a bolt of the ops-puddle: the git objects of that history",
    ...bolt,
    body: asking.extend({ frontier: z.array(sha256Hex).max(1000) }),
    response: { contentType: "application/x-git-bundle" },
  }),
};
