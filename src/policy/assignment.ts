/** What the levels of a tree add up to for the hosts of one match block. */
import { dirname } from "node:path/posix";
import { mergeValues, type ValueMap } from "../lib/values.ts";
import type { MatchBlock } from "./tree/hosts.ts";
import type { Level } from "./tree/level.ts";
import type { Tree } from "./tree/load.ts";
import { expandRoles, type Role } from "./tree/roles.ts";
import { crateOfUser, userOf } from "./usercrates.ts";

export interface Assignment {
  /** From the root down. */
  commons: Level[];
  roles: Role[];
  /** Every level, in the order that their vars are laid over each other. */
  weakestFirst: Level[];
  /** In the order that they run, each with the first level that gave it. */
  configcrates: Map<string, Level>;
  usercrates: Map<string, Level>;
  /** Those that a level gave and an `exclude` took away. */
  excluded: string[];
  vars: ValueMap;
}

/** The `common.yaml` of a folder and of each above it, from the root down. */
export function commonsOf({ commons }: Tree, folder: string): Level[] {
  const parts = folder.split("/");
  return parts.flatMap((_, at) => commons.get(parts.slice(0, at + 1).join("/")) ?? []);
}

export function assignmentOf(tree: Tree, block: MatchBlock): Assignment {
  const commons = commonsOf(tree, dirname(block.source));
  const roles = expandRoles(tree.roles, block.roles);
  const named = tree.environments.get(block.environment ?? "");
  const environment = block.environment && named ? [named] : [];
  const own = block.override ? [block, block.override] : [block];

  const configcrates = new Map<string, Level>();
  const usercrates = new Map<string, Level>();
  const excluded = new Set<string>();
  // An environment's configcrates run before the roles', and yet its vars are the stronger.
  for (const level of [...commons, ...environment, ...roles, ...own]) {
    for (const name of level.exclude) {
      if (configcrates.delete(name) || usercrates.delete(userOf(name) ?? "")) excluded.add(name);
    }
    for (const name of level.configcrates) {
      if (!configcrates.has(name)) configcrates.set(name, level);
      excluded.delete(name);
    }
    for (const name of level.usercrates) {
      if (!usercrates.has(name)) usercrates.set(name, level);
      excluded.delete(crateOfUser(name));
    }
  }
  const weakestFirst = [...commons, ...roles, ...environment, ...own];
  const vars = weakestFirst.reduce((weak, level) => mergeValues(weak, level.vars), {});
  return { commons, roles, weakestFirst, configcrates, usercrates, excluded: [...excluded], vars };
}

/** Every block, each followed by the forms that its overrides give it. */
export function blocksAndOverrides({ blocks }: Tree): MatchBlock[] {
  return blocks.flatMap((block) => [block, ...block.overrides.values()]);
}
