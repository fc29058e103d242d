import { globMatcher, hasWildcard } from "../lib/glob.ts";
import type { ValueMap } from "../lib/values.ts";
import type { Policy } from "./policy.ts";
import type { ConfigcrateFile } from "./tree/configcrate.ts";
import type { MatchBlock } from "./tree/hosts.ts";
import type { Tree } from "./tree/load.ts";

/** Gives the function that finds a hostname's block: the first that matches. */
export function blockMatcher(
  blocks: readonly MatchBlock[],
): (hostname: string) => MatchBlock | undefined {
  const exact = new Map<string, number>();
  const globs: { index: number; matches: (hostname: string) => boolean }[] = [];
  for (const [index, { match }] of blocks.entries()) {
    for (const pattern of match) {
      if (hasWildcard(pattern)) globs.push({ index, matches: globMatcher(pattern) });
      else if (!exact.has(pattern.toLowerCase())) exact.set(pattern.toLowerCase(), index);
    }
  }
  return (hostname) => {
    const named = exact.get(hostname.toLowerCase()) ?? Infinity;
    const glob = globs.find(({ index, matches }) => index > named || matches(hostname));
    return blocks[Math.min(named, glob?.index ?? Infinity)];
  };
}

/** The configcrates that a block assigns, in the order that they run. */
export function configcratesOf(tree: Tree, block: MatchBlock): ConfigcrateFile[] {
  return [...new Set(block.configcrates)].flatMap((name) => tree.configcrates.get(name) ?? []);
}

/** The policy of the hosts in a block. Hosts that match no block have an empty one. */
export function resolvePolicy(tree: Tree, block: MatchBlock | undefined): Policy {
  return block ? assemblePolicy(configcratesOf(tree, block), block.vars) : assemblePolicy([], {});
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
