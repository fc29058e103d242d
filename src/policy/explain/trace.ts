/** Why a host has what it has, and who has a configcrate. */
import { dirname } from "node:path/posix";
import type { InverseTrace, MatchedTrace, TreeRef } from "../../contract/config_trace.ts";
import { globMatcher, hasWildcard } from "../../lib/glob.ts";
import { formatPlace } from "../../lib/problems.ts";
import { slicer } from "../../lib/timers.ts";
import { valueAt } from "../../lib/values.ts";
import { assignmentOf } from "../assignment.ts";
import { configcratesOf } from "../resolve.ts";
import type { MatchBlock } from "../tree/hosts.ts";
import type { Tree } from "../tree/load.ts";
import { leavesOf, varsAsJson, varSources } from "./vars.ts";

/** Explains a host that is in `block`. With `configcrate`, only the ways that lead to that. */
export function traceHost(
  tree: Tree,
  block: MatchBlock,
  { hostname, configcrate }: { hostname: string; configcrate?: string },
): MatchedTrace {
  const assignment = assignmentOf(tree, block);
  const { commons, roles, configcrates, usercrates, excluded } = assignment;
  const pattern = block.match.find((pattern) => globMatcher(pattern)(hostname))!;
  const narrowed = <T extends { configcrates: string[] }>(entries: T[]): T[] =>
    configcrate === undefined ? entries : entries
      .filter(({ configcrates }) => configcrates.includes(configcrate))
      .map((entry) => ({ ...entry, configcrates: [configcrate] }));
  const inheritance = commons.map(({ source, configcrates, vars }, depth) => {
    const overrides = leavesOf(vars)
      .filter((path) => commons.slice(0, depth).some((up) => valueAt(up.vars, path) !== undefined))
      .map((path) => path.join("."));
    return {
      dir: dirname(source),
      file: source,
      configcrates,
      vars: varsAsJson(vars),
      ...overrides.length > 0 && { overrides },
    };
  });
  return {
    hostname,
    matched: true,
    match_pattern: pattern,
    pattern_type: hasWildcard(pattern) ? "glob" : "exact",
    match_at: formatPlace(block.written.place),
    environment: block.environment ?? "",
    roles: block.roles,
    role_expansion: narrowed(
      roles.map(({ name, includes, configcrates }) => ({ role: name, includes, configcrates })),
    ),
    inheritance: narrowed(inheritance),
    configcrates: [...configcrates.keys()].filter((name) => name === (configcrate ?? name)),
    excluded,
    usercrates: configcrate === undefined ? [...usercrates.keys()] : [],
    usercrate_sources: Object.fromEntries(
      [...usercrates].map(([name, { source }]) => [name, source]),
    ),
    configcrate_sources: Object.fromEntries(
      [...configcrates].map(([name, { source }]) => [name, source]),
    ),
    var_sources: varSources(tree, block, assignment),
    resource_count: configcratesOf(tree, assignment)
      .reduce((sum, { configcrate }) => sum + configcrate.resources.length, 0),
  };
}

/** An enrolled host, and the block that it is in. */
export interface PlacedEnvoy {
  id: string;
  hostname: string;
  block: MatchBlock | undefined;
}

/** The envoys that are given a crate, and the patterns that would give it and have none. */
export async function traceCrate(
  tree: Tree,
  { subject, value }: Pick<InverseTrace, "subject" | "value">,
  fleet: Iterable<PlacedEnvoy>,
): Promise<Required<Pick<InverseTrace, "envoys" | "tree_refs">>> {
  const pause = slicer();
  const carriers = new Map<MatchBlock, Omit<TreeRef, "match">>();
  const patterns: { block: MatchBlock; match: string }[] = [];
  const carries = (block: MatchBlock): boolean => {
    const carrier = assignmentOf(tree, block)[`${subject}s`].get(value)?.source;
    if (carrier) carriers.set(block, { environment: block.environment ?? "", carrier });
    return carrier !== undefined;
  };
  for (const block of tree.blocks) {
    if (carries(block)) patterns.push(...block.match.map((match) => ({ block, match })));
    for (const [match, own] of block.overrides) {
      if (carries(own) && !carriers.has(block)) patterns.push({ block: own, match });
    }
    await pause();
  }

  const matchers = new Map<string, (hostname: string) => boolean>();
  const matches = (pattern: string, hostname: string): boolean => {
    if (!matchers.has(pattern)) matchers.set(pattern, globMatcher(pattern));
    return matchers.get(pattern)!(hostname);
  };
  const envoys: InverseTrace["envoys"] = [];
  // An override shares its block's list of patterns, so that list stands for both.
  const inUse = new Map<string[], Set<string>>();
  for (const { id, hostname, block } of fleet) {
    if (!block) continue;
    const own = block.match.filter((pattern) => matches(pattern, hostname));
    const used = inUse.get(block.match) ?? new Set();
    for (const pattern of [hostname, ...own]) used.add(pattern);
    inUse.set(block.match, used);
    const carried = carriers.get(block);
    if (carried) envoys.push({ envoy_id: id, hostname, match: own[0]!, ...carried });
    await pause();
  }
  const tree_refs = patterns
    .filter(({ block, match }) => !inUse.get(block.match)?.has(match))
    .map(({ block, match }) => ({ match, ...carriers.get(block)! }));
  return { envoys, tree_refs };
}
