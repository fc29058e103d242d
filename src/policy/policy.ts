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
  /** As written, with templates not yet rendered. */
  attributes: anyMap,
});
export type Resource = z.output<typeof resource>;

const configcrate = z.object({ name: z.string(), vars: anyMap, resources: z.array(resource) });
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
});
export type Policy = z.output<typeof policy>;

/** `crate/site` for `crate/site[shop]`, which is one instance of it. Other ids stay as they are. */
export function bareId(id: string): string {
  const bracket = id.indexOf("[", id.indexOf("/"));
  return bracket >= 0 && id.endsWith("]") ? id.slice(0, bracket) : id;
}

/** `crate/resource` */
export function resourceId(configcrate: string, name: string): string {
  return `${configcrate}/${name}`;
}
