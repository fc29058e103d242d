/** The routes that explain the tree being served. */
import { z } from "zod/v4";
import { queryFlag } from "./fields.ts";
import { route } from "./route.ts";

const names = z.array(z.string());
const vars = z.record(z.string(), z.unknown());
const subject = z.string().max(1024).optional();
/** Each further star multiplies the work of a match, and any reader may send one. */
const searchGlob = z.string().max(254)
  .regex(/^[\w.*?[\]{},!^-]*$/, "must be a glob over hostnames, such as web-*")
  .refine((glob) => glob.split("*").length <= 5, "must have at most four stars");
const inherited = z.object({ dir: z.string(), file: z.string(), configcrates: names });

const varSource = z.object({
  key: z.string().describe("With dots between the keys of nested maps"),
  value: z.unknown(),
  source: z.string().describe("A file, role:NAME, environments.yaml:NAME or match-block"),
  at: z.string().describe("file:line:column"),
  configcrate: z.string().optional().describe("Set for a default, which only it sees"),
});
export type VarSource = z.output<typeof varSource>;

const matchedTrace = z.object({
  hostname: z.string(),
  matched: z.literal(true),
  match_pattern: z.string(),
  pattern_type: z.enum(["exact", "glob"]),
  match_at: z.string().describe("file:line:column"),
  environment: z.string(),
  roles: names,
  role_expansion: z.array(z.object({ role: z.string(), includes: names, configcrates: names })),
  inheritance: z.array(inherited.extend({ vars, overrides: names.optional() })),
  configcrates: names.describe("In the order that they run"),
  excluded: names,
  configcrate_sources: z.record(z.string(), z.string()),
  usercrates: names,
  usercrate_sources: z.record(z.string(), z.string()),
  var_sources: z.array(varSource),
  resource_count: z.int().describe("As written: one with for_each counts once"),
});
export type MatchedTrace = z.output<typeof matchedTrace>;

const treeRef = z.object({ match: z.string(), environment: z.string(), carrier: z.string() });
export type TreeRef = z.output<typeof treeRef>;

const inverseTrace = z.object({
  subject: z.enum(["configcrate", "usercrate"]),
  value: z.string(),
  include_tree: z.boolean(),
  envoys: z.array(z.object({ envoy_id: z.string(), hostname: z.string(), ...treeRef.shape })),
  tree_refs: z.array(treeRef).optional(),
});
export type InverseTrace = z.output<typeof inverseTrace>;

/** A folder under `hosts/`, a match block in one, or an override in a block. */
export interface TreeNode {
  dir: string;
  /** A folder's `common.yaml`, if it has one, or the file that a block is in. */
  file: string;
  /** Empty for a folder. Several patterns are joined by commas. */
  match: string;
  environment: string;
  roles: string[];
  configcrates: string[];
  total: string[];
  excluded: string[];
  children: TreeNode[];
}

const treeNode: z.ZodType<TreeNode> = z.object({
  dir: z.string(),
  file: z.string(),
  match: z.string().describe("Empty for a folder"),
  environment: z.string(),
  roles: names,
  configcrates: names.describe("Those given here"),
  total: names.describe("With all that is inherited, less what is excluded"),
  excluded: names,
  children: z.array(z.custom<TreeNode>().meta({ type: "object" })).describe("More such nodes"),
});

const searchEntry = z.object({
  match: z.string(),
  dir: z.string(),
  inheritance: z.array(inherited),
  own_configcrates: names,
  total: names,
  vars,
});
export type SearchEntry = z.output<typeof searchEntry>;

export const configTraceApi = {
  traceConfig: route({
    method: "GET",
    path: "/api/v1/config/trace",
    summary: "Explain what a host is given, or who is given a configcrate",
    access: "fleet.read",
    query: z.object({
      hostname: z.string().max(254).optional(),
      configcrate: subject.describe("Alone, who has it. With hostname, only its part"),
      usercrate: subject,
      include_tree: queryFlag.describe("Add the patterns that give it to no enrolled envoy"),
    }),
    response: z.union([matchedTrace, z.object({ matched: z.literal(false) }), inverseTrace]),
  }),
  configTree: route({
    method: "GET",
    path: "/api/v1/config/tree",
    summary: "Show the folders and match blocks under hosts/",
    access: "fleet.read",
    response: treeNode,
  }),
  searchConfig: route({
    method: "GET",
    path: "/api/v1/config/search",
    summary: "Find match patterns by their text, a configcrate or a var",
    access: "fleet.read",
    query: z.object({
      match: searchGlob.optional().describe("A glob over the patterns"),
      configcrate: subject,
      var: subject.describe("A name such as port or db.port"),
    }),
    response: z.object({ entries: z.array(searchEntry) }),
  }),
  previewConfigcrate: route({
    method: "GET",
    path: "/api/v1/preview",
    summary: "List the envoys that a change to a configcrate would reach",
    access: "fleet.read",
    query: z.object({ configcrate: z.string().min(1).max(1024) }),
    response: z.object({
      configcrate: z.string(),
      affected: z.array(z.object({ hostname: z.string(), envoy_id: z.string() })),
      count: z.int(),
    }),
  }),
};
