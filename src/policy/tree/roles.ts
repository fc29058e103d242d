import { isDeepStrictEqual } from "node:util";
import { formatPlace } from "../../lib/problems.ts";
import { anyMap, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { isMap, type ValueMap } from "../../lib/values.ts";
import type { Located } from "./findings.ts";
import { checkNames, type Crates, type Level, LEVEL_KEYS, readLevel } from "./level.ts";

/** A named set of configcrates and vars. */
export interface Role extends Level {
  name: string;
  includes: string[];
}

export type Roles = ReadonlyMap<string, Role>;

const MOST_NESTED = 64;
const rolesFile = section({ roles: anyMap.default({}) });
const roleKeys = section({ includes: listOf(nonEmptyText).default([]), ...LEVEL_KEYS });

/** Reads `roles.yaml`. An include that would close a cycle is reported, and dropped. */
export async function readRoles(root: Located, crates: Crates): Promise<Roles> {
  const names = new Set(Object.keys(root.check(rolesFile, "the roles file")?.roles ?? {}));
  const roles = new Map<string, Role>();
  for (const name of names) {
    const written = root.at("roles", name);
    const keys = written.check(roleKeys, "a role");
    checkNames(written.at("includes"), "role", names);
    const level = await readLevel(written, { ...keys, source: `role:${name}` }, crates);
    roles.set(name, { ...level, name, includes: keys?.includes ?? [] });
  }
  breakCycles(roles);
  return roles;
}

function breakCycles(roles: Roles): void {
  const heights = new Map<string, number>();
  const heightOf = (role: Role, trail: string[]): number => {
    let height = heights.get(role.name);
    if (height !== undefined) return height;
    height = 1;
    const here = [...trail, role.name];
    const sound: string[] = [];
    for (const name of role.includes.filter((name) => roles.has(name))) {
      if (here.includes(name)) {
        const cycle = [...here.slice(here.indexOf(name)), name].join(" → ");
        role.written.at("includes").problem(`roles include each other: ${cycle}`);
        continue;
      }
      const below = here.length < MOST_NESTED ? heightOf(roles.get(name)!, here) : MOST_NESTED;
      if (below >= MOST_NESTED) {
        role.written.at("includes").problem(`roles may be nested at most ${MOST_NESTED} deep`);
        continue;
      }
      sound.push(name);
      height = Math.max(height, below + 1);
    }
    role.includes = sound;
    heights.set(role.name, height);
    return height;
  };
  for (const role of roles.values()) heightOf(role, []);
}

/** These roles and all that they include, each once, and each after those that it includes. */
export function expandRoles(roles: Roles, names: readonly string[]): Role[] {
  const expanded = new Set<Role>();
  const add = (name: string): void => {
    const role = roles.get(name);
    if (!role || expanded.has(role)) return;
    role.includes.forEach(add);
    expanded.add(role);
  };
  names.forEach(add);
  return [...expanded];
}

/** Reports each var on which two of these roles disagree, where neither includes the other. */
export function checkRolesAgree(roles: Roles, names: readonly string[]): void {
  const setters = expandRoles(roles, names).filter(({ vars }) => Object.keys(vars).length > 0);
  for (const [index, role] of setters.entries()) {
    const included = new Set(expandRoles(roles, role.includes));
    for (const other of setters.slice(0, index).filter((other) => !included.has(other))) {
      // In name order, so that blocks which list the two either way round give one problem.
      const [first, second] = other.name < role.name ? [other, role] : [role, other];
      for (const path of disagreements(first.vars, second.vars)) {
        const elsewhere = formatPlace(first.written.at("vars", ...path).place);
        second.written.at("vars", ...path).problem(
          `the roles "${second.name}" and "${first.name}" (${elsewhere}) disagree on ` +
            `vars.${path.join(".")}, and some hosts have both. Have one include the other, or ` +
            "set it in only one",
        );
      }
    }
  }
}

function* disagreements(a: ValueMap, b: ValueMap): Generator<string[]> {
  for (const [key, one] of Object.entries(a)) {
    if (!Object.hasOwn(b, key)) continue;
    const other = b[key];
    if (isMap(one) && isMap(other)) {
      for (const path of disagreements(one, other)) yield [key, ...path];
    } else if (!isDeepStrictEqual(one, other)) yield [key];
  }
}
