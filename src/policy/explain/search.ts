import { dirname } from "node:path/posix";
import type { SearchEntry } from "../../contract/config_trace.ts";
import { globMatcher } from "../../lib/glob.ts";
import { slicer } from "../../lib/timers.ts";
import { valueAt } from "../../lib/values.ts";
import { assignmentOf } from "../assignment.ts";
import type { MatchBlock } from "../tree/hosts.ts";
import type { Tree } from "../tree/load.ts";
import { varsAsJson } from "./vars.ts";

/** What to look for. An entry must meet each that is given. */
export interface Search {
  /** A glob over the text of patterns. */
  match?: string;
  configcrate?: string;
  /** `port`, or `db.port`. */
  var?: string;
}

/** An entry for each pattern found. An override has its own only where its block is not found. */
export async function searchTree(tree: Tree, search: Search): Promise<SearchEntry[]> {
  const glob = search.match ? globMatcher(search.match) : undefined;
  const entriesOf = (block: MatchBlock, patterns: string[]): SearchEntry[] => {
    const found = patterns.filter((pattern) => !glob || pattern === search.match || glob(pattern));
    if (found.length === 0) return [];
    const { commons, configcrates, vars } = assignmentOf(tree, block);
    if (search.configcrate && !configcrates.has(search.configcrate)) return [];
    const paths = search.var ? [[search.var], search.var.split(".")] : [[]];
    if (paths.every((path) => valueAt(vars, path) === undefined)) return [];
    return found.map((match) => ({
      match,
      dir: dirname(block.source),
      inheritance: commons.map(({ source, configcrates }) => (
        { dir: dirname(source), file: source, configcrates }
      )),
      own_configcrates: (block.override ?? block).configcrates,
      total: [...configcrates.keys()],
      vars: varsAsJson(vars),
    }));
  };

  const pause = slicer();
  const entries: SearchEntry[][] = [];
  for (const block of tree.blocks) {
    const own = entriesOf(block, block.match);
    if (own.length > 0) entries.push(own);
    else for (const [host, form] of block.overrides) entries.push(entriesOf(form, [host]));
    await pause();
  }
  return entries.flat();
}
