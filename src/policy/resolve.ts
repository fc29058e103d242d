import type { ValueMap } from "../lib/values.ts";
import { type Assignment, assignmentOf } from "./assignment.ts";
import { PatternIndex } from "./pattern_index.ts";
import type { Policy } from "./policy.ts";
import type { ConfigcrateFile } from "./tree/configcrate.ts";
import type { MatchBlock } from "./tree/hosts.ts";
import type { Tree } from "./tree/load.ts";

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

/** The configcrates of an assignment, in the order that they run. */
export function configcratesOf(tree: Tree, { configcrates }: Assignment): ConfigcrateFile[] {
  return [...configcrates.keys()].flatMap((name) => tree.configcrates.get(name) ?? []);
}

/** The policy of the hosts in a block. Hosts that match no block have an empty one. */
export function resolvePolicy(tree: Tree, block: MatchBlock | undefined): Policy {
  if (!block) return assemblePolicy([], {});
  const assignment = assignmentOf(tree, block);
  return assemblePolicy(configcratesOf(tree, assignment), assignment.vars);
}

/** A policy of these configcrates, with the templates and files that they name and no others. */
export function assemblePolicy(files: readonly ConfigcrateFile[], vars: ValueMap): Policy {
  return {
    requires: [...new Set(files.flatMap(({ features }) => features))].sort(),
    vars,
    configcrates: files.map(({ configcrate }) => configcrate),
    templates: Object.fromEntries(files.flatMap(({ templates }) => [...templates])),
    files: Object.fromEntries(files.flatMap(({ sources }) => [...sources])),
  };
}
