import type { ValueMap } from "../lib/values.ts";
import { type Assignment, assignmentOf } from "./assignment.ts";
import { inEnvironment } from "./lookups.ts";
import { PatternIndex } from "./pattern_index.ts";
import type { Policy } from "./policy.ts";
import type { ConfigcrateFile } from "./tree/configcrate.ts";
import type { MatchBlock } from "./tree/hosts.ts";
import type { Tree } from "./tree/load.ts";
import { withAccountsFirst } from "./usercrates.ts";

/** Gives the function that finds a hostname's block: the first that matches, with its override. */
export function blockMatcher(
  blocks: readonly MatchBlock[],
): (hostname: string) => MatchBlock | undefined {
  const index = new PatternIndex<MatchBlock>();
  for (const block of blocks) for (const pattern of block.match) index.add(pattern, block);
  return (hostname) => {
    const block = index.first(hostname);
    return block?.overrides.get(hostname.toLowerCase()) ?? block;
  };
}

/** The configcrates of an assignment in the order that they run, and then its usercrates. */
export function configcratesOf(tree: Tree, assignment: Assignment): ConfigcrateFile[] {
  return [
    ...assignment.configcrates.keys().flatMap((name) => [tree.configcrates.get(name) ?? []].flat()),
    ...assignment.usercrates.keys().flatMap((name) => [tree.usercrates.get(name) ?? []].flat()),
  ];
}

/** The policy of the hosts in a block. Hosts that match no block have an empty one. */
export function resolvePolicy(tree: Tree, block: MatchBlock | undefined): Policy {
  if (!block) return assemblePolicy([], {});
  const assignment = assignmentOf(tree, block);
  const policy = assemblePolicy(configcratesOf(tree, assignment), assignment.vars);
  const configcrates = policy.configcrates
    .map((configcrate) => inEnvironment(configcrate, block.environment ?? ""));
  return { ...policy, configcrates };
}

/** A policy of these configcrates, with the templates and files that they name and no others. */
export function assemblePolicy(files: readonly ConfigcrateFile[], vars: ValueMap): Policy {
  const users = files.flatMap(({ user }) => user ?? []);
  const configcrates = files.map(({ configcrate }) => configcrate);
  return {
    requires: [...new Set(files.flatMap(({ features }) => features))].sort(),
    vars,
    configcrates: users.length > 0 ? withAccountsFirst(configcrates) : configcrates,
    templates: Object.fromEntries(files.flatMap(({ templates }) => [...templates])),
    files: Object.fromEntries(files.flatMap(({ sources }) => [...sources])),
    ...users.length > 0 && { users },
  };
}
