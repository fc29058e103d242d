import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { sha256 } from "../lib/digest.ts";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { notice } from "./stream_kinds.ts";

export const TRAITS_LIMIT_BYTES = 4 * MIB;

/** What a host says about itself, by group. */
const traits = z.record(z.string(), z.unknown());
export type Traits = z.output<typeof traits>;

const PATH = String.raw`\w+(\.[^=]*[^=!<>~.\s])?`;
const MOST_TERMS = 64;

export const traitCondition = z.string().max(1024).regex(
  new RegExp(`^${PATH}=`),
  "must be a trait's path and a value, such as os.family=debian",
);

export const traitPath = z.string().max(1024)
  .regex(new RegExp(`^${PATH}$`), "must be a trait's path, such as os.family");

const pathList = z.string().max(1024).refine(
  (list) => splitPaths(list).every((path) => traitPath.safeParse(path).success),
  "must be paths of traits with commas between them, such as os.id,kernel.release",
);

/** The paths in a `show` parameter. */
export function splitPaths(list: string): string[] {
  return list.split(",").map((path) => path.trim()).filter(Boolean);
}

const inventoryEntry = z.object({
  hostname: z.string(),
  ip_address: z.string(),
  collected_at: time.nullable(),
  traits: traits.describe("By flattened path"),
});
export type InventoryEntry = z.output<typeof inventoryEntry>;

export const traitsApi = {
  getTraits: route({
    method: "GET",
    path: "/api/v1/envoys/{hostname}/traits",
    summary: "Show what a host last reported about itself",
    access: "fleet.read",
    response: z.object({ hostname: z.string(), collected_at: time.nullable(), traits }),
  }),
  getInventory: route({
    method: "GET",
    path: "/api/v1/inventory",
    summary: "List hosts by their traits",
    access: "fleet.read",
    query: z.object({
      where: z.array(traitCondition).max(MOST_TERMS).default([])
        .describe("`PATH=VALUE`. Repeat it to require several."),
      show: z.array(pathList).max(MOST_TERMS).default([])
        .describe("Paths, with commas between them. Default: every trait."),
    }),
    response: z.object({ count: z.int(), envoys: z.array(inventoryEntry) }),
  }),
};

/** How both sides name the content of one group, given as JSON. */
export function groupHash(json: string): string {
  return sha256(json).slice(0, 32);
}

/** Sent when a check-in's traits hash is news, with the hash of each group that the server holds. */
export const traitsWantedNotice = notice(
  "traits.wanted",
  z.object({ have: z.record(z.string(), z.string()) }),
);

const groupName = z.string().regex(/^[a-z]\w{0,63}$/);

const traitsUpdate = z.object({
  hash: z.string().max(64),
  changed: z.record(groupName, z.unknown()),
  removed: z.array(groupName).max(1000),
});
export type TraitsUpdate = z.output<typeof traitsUpdate>;

/** The answer: only the groups that differ. */
export const traitsNotice = notice("traits", traitsUpdate);
