import { z } from "zod/v4";
import { hostnameGlob } from "../../contract/fields.ts";
import { globMatcher, hasWildcard } from "../../lib/glob.ts";
import { formatPlace } from "../../lib/problems.ts";
import { anyMap, anyValue, asText, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { scalarText, type ValueMap } from "../../lib/values.ts";
import type { Located } from "./findings.ts";
import { checkStrings } from "./markup_checks.ts";

/** What the hosts whose names match should have. */
export interface MatchBlock {
  match: string[];
  configcrates: string[];
  vars: ValueMap;
  written: Located;
}

const hostsFile = section({ envoys: z.array(anyValue).default([]) });

const blockKeys = section({
  match: listOf(asText(hostnameGlob)).refine((list) => list.length > 0, "must not be empty"),
  configcrates: listOf(nonEmptyText).default([]),
  vars: anyMap.default({}),
});

/** Reads the match blocks of a file under `hosts/`. `known` are the names of the configcrates. */
export async function readMatchBlocks(
  root: Located,
  known: ReadonlySet<string>,
): Promise<MatchBlock[]> {
  const blocks: MatchBlock[] = [];
  for (const index of root.check(hostsFile, "a hosts file")?.envoys.keys() ?? []) {
    const written = root.at("envoys", index);
    const keys = written.check(blockKeys, "a match block");
    if (keys) blocks.push({ ...keys, written });
    await checkStrings(written.at("vars"));
    for (const reference of written.at("configcrates").items()) {
      const name = scalarText(reference.value);
      if (name && !known.has(name)) {
        reference.problem(`unknown configcrate "${name}"${didYouMean(name, known)}`);
      }
    }
  }
  return blocks;
}

/** Warns of each block whose every host is taken by the blocks before it. */
export function warnOfShadowedBlocks(blocks: readonly MatchBlock[]): void {
  const seen = new Map<string, MatchBlock>();
  const globs: { pattern: string; matches: (name: string) => boolean; block: MatchBlock }[] = [];
  const takerOf = (pattern: string): MatchBlock | undefined =>
    seen.get(pattern) ??
      globs.find((glob) =>
        // A glob with only stars covers any pattern whose text it matches, stars and all.
        (!hasWildcard(pattern) || glob.pattern === "*" || !/[?[{]/.test(glob.pattern + pattern)) &&
        glob.matches(pattern)
      )?.block;

  for (const block of blocks) {
    const patterns = block.match.map((pattern) => pattern.toLowerCase());
    const takers = patterns.map(takerOf);
    if (takers[0] && takers.every(Boolean)) {
      const earlier = formatPlace(takers[0].written.place);
      block.written.warn(`this block can never match: the one at ${earlier} takes its hosts first`);
    }
    for (const pattern of patterns) {
      if (seen.has(pattern)) continue;
      seen.set(pattern, block);
      if (hasWildcard(pattern)) globs.push({ pattern, matches: globMatcher(pattern), block });
    }
  }
}
