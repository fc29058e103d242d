import { z } from "zod/v4";
import { formatPlace } from "../../lib/problems.ts";
import { anyMap, anyValue, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { featuresOf } from "../features.ts";
import type { Configcrate, Content, Resource } from "../policy.ts";
import { RESOURCE_TYPES } from "../resources/mod.ts";
import type { Assets } from "./assets.ts";
import { checkExpressions } from "./expression_checks.ts";
import type { Located } from "./findings.ts";
import { readLookups } from "./lookups.ts";
import { checkStrings, type VarUse } from "./markup_checks.ts";
import { readResource } from "./resource.ts";

/** A configcrate, with what it draws from the tree and where its parts were written. */
export interface ConfigcrateFile {
  configcrate: Configcrate;
  features: string[];
  templates: Map<string, string>;
  sources: Map<string, Content>;
  varUses: VarUse[];
  /** Where its defaults are. */
  writtenVars: Located | undefined;
  /** By resource name. */
  written: Map<string, Located>;
  /** False when the file could not be parsed, so that nothing is known of what it holds. */
  readable: boolean;
  /** Where its lookups are. */
  writtenLookups: Located | undefined;
  /** Where it names the controls that it is evidence for. The policy does not carry them. */
  writtenCompliance: Located | undefined;
  /** Set for a usercrate. */
  user?: { name: string; home?: string; swarm?: string[] };
}

/** The keys of a configcrate, which a usercrate has too. */
export const CRATE_KEYS = {
  vars: anyMap.default({}),
  lookups: anyMap.default({}),
  compliance: z.record(z.string(), listOf(nonEmptyText)).optional(),
  resources: z.array(anyValue).default([]),
};
export const configcrateKeys = section(CRATE_KEYS);

/** Reads a configcrate from the root of its file, reporting what is wrong with it. */
export function readConfigcrate(
  name: string,
  root: Located | undefined,
  assets: Assets,
): Promise<ConfigcrateFile> {
  return readCrate(name, root, { keys: root?.check(configcrateKeys, "a configcrate"), assets });
}

interface Reading {
  keys: z.output<typeof configcrateKeys> | undefined;
  assets: Assets;
  /** Resources that come before those which are written. */
  leading?: Resource[];
}

/** Reads what configcrates and usercrates have in common, from keys that passed their schema. */
export async function readCrate(
  name: string,
  root: Located | undefined,
  { keys, assets, leading = [] }: Reading,
): Promise<ConfigcrateFile> {
  const file: ConfigcrateFile = {
    configcrate: { name, vars: keys?.vars ?? {}, resources: [...leading] },
    features: [],
    templates: new Map(),
    sources: new Map(),
    varUses: [],
    writtenVars: root?.at("vars"),
    writtenLookups: root?.at("lookups"),
    writtenCompliance: keys?.compliance && root?.at("compliance"),
    written: new Map(root && leading.map((resource) => [resource.name, root])),
    readable: keys !== undefined,
  };
  if (!root || !keys) return file;

  const lookups = Object.keys(keys.lookups);
  if (lookups.length > 0) file.configcrate.lookups = readLookups(root.at("lookups"), lookups);
  const uses = await checkStrings(root.at("vars"));
  for (const index of keys.resources.keys()) {
    const item = root.at("resources", index);
    const resource = readResource(item, name);
    if (!resource) continue;
    uses.push(...await checkExpressions(resource, item));
    uses.push(...await gatherNeeds(file, { resource, item, assets }));
    const earlier = file.written.get(resource.name);
    if (earlier) {
      const where = earlier === root
        ? "which the account has"
        : `also at ${formatPlace(earlier.place)}`;
      item.at("name").problem(`duplicate resource name "${resource.name}", ${where}`);
    } else {
      file.written.set(resource.name, item);
      file.configcrate.resources.push(resource);
    }
  }
  for (const { root: kind, path: [used], place } of uses) {
    if (kind !== "lookups" || used === undefined || lookups.includes(used)) continue;
    root.findings.problem(place, `${name} has no lookup "${used}"${didYouMean(used, lookups)}`);
  }
  file.features = featuresOf(file.configcrate);
  return file;
}

/** Adds the templates, files and vars that a resource needs. Gives all the names that it uses. */
async function gatherNeeds(
  file: ConfigcrateFile,
  { resource, item, assets }: { resource: Resource; item: Located; assets: Assets },
): Promise<VarUse[]> {
  const type = RESOURCE_TYPES.get(resource.type);
  const uses: VarUse[] = [];
  for (const key of Object.keys(resource.attributes)) {
    const folder = type?.assets?.[key];
    if (folder === "templates") {
      const template = await assets.template(item.at(key));
      if (template) file.templates.set(template.name, template.text);
      uses.push(...template?.varUses ?? []);
    } else if (folder === "files") {
      const source = await assets.source(item.at(key));
      if (source) file.sources.set(source.name, source.content);
    } else {
      const command = type?.commands?.includes(key);
      uses.push(...await checkStrings(item.at(key), { command }));
    }
  }
  if (resource.for_each === undefined && uses.some(({ root }) => root === "item")) {
    item.problem(`"${resource.name}" uses item, which needs a "for_each"`);
  }
  // A condition may be what keeps the resource from the hosts that lack a var.
  if (resource.when === undefined) file.varUses.push(...uses.filter(({ root }) => root === "vars"));
  return uses;
}
