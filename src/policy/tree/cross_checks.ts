/** Checks that span resources: references, cycles, contested paths and missing vars. */
import { isDeepStrictEqual } from "node:util";
import { formatPlace } from "../../lib/problems.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { isMap, mergeValues, scalarText, valueAt, type ValueMap } from "../../lib/values.ts";
import { orderSteps } from "../order.ts";
import { bareId, type Resource, resourceId } from "../policy.ts";
import { Removals } from "../removals.ts";
import { RESOURCE_TYPES } from "../resources/mod.ts";
import { claimName } from "../resources/resource_type.ts";
import { containsMarkup, hasMarkup } from "../template/markup.ts";
import type { ConfigcrateFile } from "./configcrate.ts";
import type { Findings, Located } from "./findings.ts";
import { idOf } from "./resource.ts";

type Configcrates = ReadonlyMap<string, ConfigcrateFile>;

/** Checks that each `depends_on` and `notify` of a configcrate names a resource that exists. */
export function checkReferences(file: ConfigcrateFile, all: Configcrates): void {
  const own = file.configcrate.name;
  for (const written of file.written.values()) {
    for (const key of ["depends_on", "notify"]) {
      for (const reference of written.at(key).items()) {
        const text = scalarText(reference.value);
        if (text) {
          checkReference(reference, { id: idOf(text, own), notifies: key === "notify" }, all);
        }
      }
    }
  }
}

function checkReference(
  reference: Located,
  { id, notifies }: { id: string; notifies: boolean },
  all: Configcrates,
): void {
  if (hasMarkup(id)) return reference.problem("a reference must be written out, with no Liquid");
  const [crate, name] = splitId(bareId(id));
  const file = all.get(crate);
  if (!file) {
    return reference.problem(`unknown configcrate "${crate}"${didYouMean(crate, all.keys())}`);
  }
  const target = file.configcrate.resources.find((resource) => resource.name === name);
  const type = target && RESOURCE_TYPES.get(target.type);
  if (!target && file.readable) {
    reference.problem(
      `unknown resource "${name}" in configcrate "${crate}"${
        didYouMean(name, file.written.keys())
      }`,
    );
  } else if (target && target.for_each === undefined && bareId(id) !== id) {
    reference.problem(`"${name}" has no "for_each", and so no instances. Name it without [ ]`);
  } else if (notifies && type && !type.reactsToNotify) {
    reference.warn(`a ${type.name} does nothing when notified, so this only runs "${name}" later`);
  }
}

function splitId(id: string): [configcrate: string, name: string] {
  const slash = id.indexOf("/");
  return [id.slice(0, slash), id.slice(slash + 1)];
}

/** Checks configcrates that run together for cycles and for paths claimed twice. */
export function checkTogether(files: readonly ConfigcrateFile[]): void {
  const byName = new Map(files.map((file) => [file.configcrate.name, file]));
  const writtenAt = (id: string): Located => {
    const [crate, name] = splitId(id);
    return byName.get(crate)!.written.get(name)!;
  };
  const { steps, cycle } = orderSteps(files.map(({ configcrate }) => configcrate));
  if (cycle) {
    writtenAt(cycle[0]!).problem(
      `a cycle, in which each resource waits for the next: ${[...cycle, cycle[0]].join(" → ")}`,
    );
  }

  const removals = new Removals();
  const claims = new Map<string, { id: string; resource: Resource }>();
  for (const { id, resource } of steps) {
    const path = literalClaim(resource);
    if (path === undefined) continue;
    const { state } = resource.attributes;
    const conflict = !containsMarkup(state) &&
      removals.add({ id, path, absent: state === "absent" });
    if (conflict) writtenAt(id).problem(conflict);
    const first = claims.get(path);
    if (!first) claims.set(path, { id, resource });
    else if (!isDeepStrictEqual(declared(first.resource), declared(resource))) {
      const where = formatPlace(writtenAt(first.id).place);
      writtenAt(id).problem(`${id} and ${first.id} (${where}) claim ${path} differently`);
    }
  }
}

/** The path that a resource owns, unless only its host can tell. The envoy checks those. */
function literalClaim({ type, attributes, when, for_each, user }: Resource): string | undefined {
  if (when !== undefined || for_each !== undefined || user !== undefined) return undefined;
  const key = RESOURCE_TYPES.get(type)?.claims;
  const path = key && scalarText(attributes[key]);
  if (!path || path.includes("{")) return undefined;
  return claimName(RESOURCE_TYPES.get(type)!, path.replace(/\/+/g, "/").replace(/\/$/, ""));
}

/** What a resource declares, apart from how it is spelled. */
function declared({ type, attributes }: Resource): unknown {
  return [type, RESOURCE_TYPES.get(type)?.attributes.safeParse(attributes).data ?? attributes];
}

/** Checks that every configcrate which these refer to is among them. */
export function checkAssigned(
  assignment: Located,
  files: readonly ConfigcrateFile[],
  all: Configcrates,
): void {
  const assigned = new Set(files.map(({ configcrate }) => configcrate.name));
  for (const { configcrate } of files) {
    for (const { name, depends_on, notify } of configcrate.resources) {
      for (const id of [...depends_on, ...notify]) {
        const [crate] = splitId(id);
        if (assigned.has(crate) || !all.has(crate)) continue;
        assignment.problem(
          `${resourceId(configcrate.name, name)} refers to ${id}, but these hosts are not given ` +
            `the configcrate "${crate}"`,
        );
      }
    }
  }
}

/** Warns of vars that a configcrate prints and that nothing sets for the hosts in `audience`. */
export function warnOfMissingVars(
  findings: Findings,
  { configcrate, varUses }: ConfigcrateFile,
  { vars, audience }: { vars: ValueMap; audience: string },
): void {
  if (varUses.length === 0) return;
  const all = mergeValues(configcrate.vars, vars);
  for (const { path, place } of varUses) {
    for (const [depth, key] of path.entries()) {
      const parent = valueAt(all, path.slice(0, depth));
      if (!isMap(parent) || ["size", "first", "last"].includes(key)) break;
      if (Object.hasOwn(parent, key)) continue;
      const name = ["vars", ...path.slice(0, depth + 1)].join(".");
      findings.warn(
        place,
        `${name} is not defined for ${audience}${didYouMean(key, Object.keys(parent))}`,
      );
    }
  }
}
