import { z } from "zod/v4";
import { hostname, hostnameGlob } from "../../contract/fields.ts";
import { hasWildcard } from "../../lib/glob.ts";
import { formatPlace } from "../../lib/problems.ts";
import { anyMap, anyValue, asText, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { PatternIndex } from "../pattern_index.ts";
import type { Located } from "./findings.ts";
import { checkNames, type Known, type Level, LEVEL_KEYS, readLevel } from "./level.ts";

/** What the hosts whose names match should have. */
export interface MatchBlock extends Level {
  match: string[];
  environment: string | undefined;
  roles: string[];
  /** By hostname: the block as it is for that host, with its `override`. */
  overrides: ReadonlyMap<string, MatchBlock>;
  override?: Level & { hostname: string };
}

const hostsFile = section({ envoys: z.array(anyValue).default([]) });
const commonKeys = section(LEVEL_KEYS);
const OWN_KEYS = { ...LEVEL_KEYS, exclude: listOf(nonEmptyText).default([]) };
const overrideKeys = section(OWN_KEYS);
const blockKeys = section({
  match: listOf(asText(hostnameGlob)).refine((list) => list.length > 0, "must not be empty"),
  environment: nonEmptyText.optional(),
  roles: listOf(nonEmptyText).default([]),
  ...OWN_KEYS,
  overrides: anyMap.default({}),
});

/** Reads a `common.yaml`. */
export function readCommon(root: Located, known: Known): Promise<Level> {
  const keys = root.check(commonKeys, "a common.yaml");
  return readLevel(root, { ...keys, source: root.file }, known);
}

/** Reads the match blocks of a file under `hosts/`. */
export async function readMatchBlocks(root: Located, known: Known): Promise<MatchBlock[]> {
  const blocks: MatchBlock[] = [];
  for (const index of root.check(hostsFile, "a hosts file")?.envoys.keys() ?? []) {
    const written = root.at("envoys", index);
    const keys = written.check(blockKeys, "a match block");
    const level = await readLevel(written, { ...keys, source: root.file }, known);
    checkNames(written.at("roles"), "role", known.roles);
    checkNames(written.at("environment"), "environment", known.environments);
    if (!keys) continue;
    const { match, environment, roles } = keys;
    const block: MatchBlock = { ...level, match, environment, roles, overrides: new Map() };
    block.overrides = await readOverrides(block, Object.keys(keys.overrides), known);
    blocks.push(block);
  }
  return blocks;
}

async function readOverrides(
  block: MatchBlock,
  names: string[],
  known: Known,
): Promise<Map<string, MatchBlock>> {
  const overrides = new Map<string, MatchBlock>();
  for (const name of names) {
    const written = block.written.at("overrides", name);
    const keys = { ...written.check(overrideKeys, "an override"), source: block.source };
    const level = await readLevel(written, keys, known);
    const host = hostname.safeParse(name).data;
    if (host && !overrides.has(host)) {
      overrides.set(host, { ...block, override: { ...level, hostname: host } });
    } else {
      const message = host
        ? `duplicate override for ${host}`
        : `"${name}" is not a hostname. For several hosts, write a match block above this one`;
      written.report([{ path: [], part: "key", message }]);
    }
  }
  return overrides;
}

/** Warns of each block whose every host is taken by the blocks before it. */
export function warnOfShadowedBlocks(blocks: readonly MatchBlock[]): void {
  const earlier = new PatternIndex<MatchBlock>();
  const takerOf = (pattern: string): MatchBlock | undefined =>
    earlier.exactly(pattern) ?? earlier.first(
      pattern,
      // A glob with only stars covers any pattern whose text it matches, stars and all.
      (glob) => !hasWildcard(pattern) || glob === "*" || !/[?[{]/.test(glob + pattern),
    );

  for (const block of blocks) {
    const takers = block.match.map(takerOf);
    if (takers[0] && takers.every(Boolean)) {
      const place = formatPlace(takers[0].written.place);
      block.written.warn(`this block can never match: the one at ${place} takes its hosts first`);
    }
    for (const pattern of block.match) earlier.add(pattern, block);
    for (const [host, { override }] of block.overrides) {
      const taker = earlier.first(host);
      if (taker === block) continue;
      const why = taker
        ? `the block at ${formatPlace(taker.written.place)} takes ${host} first`
        : `${host} does not match ${block.match.join(", ")}`;
      override!.written.warn(`this override can never apply: ${why}`);
    }
  }
}
