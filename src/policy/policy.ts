/** A policy: all that one host needs to converge, as it is signed, sent and cached. */
import { z } from "zod/v4";
import { sha256Hex } from "../contract/fields.ts";
import { anyMap, anyValue } from "../lib/scalars.ts";

const resource = z.object({
  name: z.string(),
  type: z.string(),
  /** Ids, as {@link resourceId} writes them. */
  depends_on: z.array(z.string()),
  notify: z.array(z.string()),
  continue_on_error: z.boolean(),
  sensitive: z.boolean(),
  when: z.string().optional(),
  for_each: anyValue.optional(),
  watch_secret: z.array(z.string()).optional(),
  /** Whom it runs as, if it is a usercrate's. */
  user: z.string().optional(),
  /** As written, with templates not yet rendered. */
  attributes: anyMap,
});
export type Resource = z.output<typeof resource>;

/** Hosts that meet all that is given. An `environment` is empty for hosts that have none. */
const lookup = z.object({
  role: z.string().optional(),
  environment: z.string().optional(),
  configcrate: z.string().optional(),
  match: z.array(z.string()).optional(),
  traits: z.array(z.string()),
  allow_empty: z.boolean(),
});
export type Lookup = z.output<typeof lookup>;

const configcrate = z.object({
  name: z.string(),
  vars: anyMap,
  lookups: z.record(z.string(), lookup).optional(),
  resources: z.array(resource),
});
export type Configcrate = z.output<typeof configcrate>;

const content = z.object({ sha256: sha256Hex, size: z.int() });
export type Content = z.output<typeof content>;

/** The part of a policy that an envoy of any version can read. */
export const policyNeeds = z.object({ requires: z.array(z.string()) });

export const policy = policyNeeds.extend({
  vars: anyMap,
  configcrates: z.array(configcrate),
  /** The text of each template that a resource names. */
  templates: z.record(z.string(), z.string()),
  /** Each file that a resource names. An envoy fetches these by digest. */
  files: z.record(z.string(), content),
  /** The paths of the secrets that its resources use. Their values travel apart from it. */
  secrets: z.array(z.string()).optional(),
  /** Whose usercrates are among the configcrates. */
  users: z.array(z.object({
    name: z.string(),
    home: z.string().optional(),
    /** The subsystems of the swarm that they may use. */
    swarm: z.array(z.string()).optional(),
  })).optional(),
});
export type Policy = z.output<typeof policy>;

/** The paths of the secrets whose rotation a policy's resources wait for. */
export function watchedSecrets({ configcrates }: Policy): string[] {
  const resources = configcrates.flatMap((configcrate) => configcrate.resources);
  return [...new Set(resources.flatMap(({ watch_secret = [] }) => watch_secret))].sort();
}

/** `crate/site` for `crate/site[shop]`, which is one instance of it. Other ids stay as they are. */
export function bareId(id: string): string {
  const bracket = id.indexOf("[", id.indexOf("/"));
  return bracket >= 0 && id.endsWith("]") ? id.slice(0, bracket) : id;
}

/** `crate/resource` */
export function resourceId(configcrate: string, name: string): string {
  return `${configcrate}/${name}`;
}
