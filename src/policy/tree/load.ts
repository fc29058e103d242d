import { basename } from "node:path/posix";
import type { Problem } from "../../lib/problems.ts";
import { didYouMean, nearest } from "../../lib/suggest.ts";
import { slicer } from "../../lib/timers.ts";
import { configcratesOf } from "../resolve.ts";
import { Assets } from "./assets.ts";
import { type ConfigcrateFile, readConfigcrate } from "./configcrate.ts";
import {
  checkAssigned,
  checkReferences,
  checkTogether,
  warnOfMissingVars,
} from "./cross_checks.ts";
import type { TreeFiles } from "./files.ts";
import { Findings } from "./findings.ts";
import { type MatchBlock, readMatchBlocks, warnOfShadowedBlocks } from "./hosts.ts";

/** A valid stacks tree. */
export interface Tree {
  configcrates: ReadonlyMap<string, ConfigcrateFile>;
  /** In the order that they are tried. */
  blocks: readonly MatchBlock[];
}

const YAML = /\.ya?ml$/i;
const YAML_FOLDERS = ["configcrates", "hosts"];
const CONTENT_FOLDERS = ["templates", "files"];

/** The name of the configcrate in a file. */
export function configcrateName(path: string): string {
  return basename(path).replace(YAML, "");
}

/** Reads and checks a whole tree. Throws one error that lists every problem in it. */
export async function loadTree(files: TreeFiles): Promise<{ tree: Tree; warnings: Problem[] }> {
  const findings = new Findings();
  const pause = slicer();
  const yamlIn = (folder: string): string[] =>
    [...files.keys()].filter((path) => path.startsWith(`${folder}/`) && YAML.test(path));
  checkLayout(findings, files);

  const assets = new Assets(files);
  const configcrates = new Map<string, ConfigcrateFile>();
  const paths = new Map<string, string>();
  for (const path of yamlIn("configcrates")) {
    const name = configcrateName(path);
    const file = await readConfigcrate(name, findings.open(path, files.get(path)!), assets);
    if (paths.has(name)) {
      const message = `duplicate configcrate name "${name}", also in ${paths.get(name)}`;
      findings.problem({ file: path, line: 1, column: 1 }, message);
    } else {
      paths.set(name, path);
      configcrates.set(name, file);
    }
    await pause();
  }

  const blocks: MatchBlock[] = [];
  const known = new Set(configcrates.keys());
  for (const path of yamlIn("hosts")) {
    const root = findings.open(path, files.get(path)!);
    if (root) blocks.push(...await readMatchBlocks(root, known));
    await pause();
  }

  const tree = { configcrates, blocks };
  await crossCheck(findings, tree);
  return { tree, warnings: findings.conclude("the tree") };
}

async function crossCheck(findings: Findings, tree: Tree): Promise<void> {
  const pause = slicer();
  for (const file of tree.configcrates.values()) {
    checkReferences(file, tree.configcrates);
    checkTogether([file]);
    await pause();
  }
  const checked = new Set<string>();
  for (const block of tree.blocks) {
    const files = configcratesOf(tree, block);
    checkAssigned(block.written.at("configcrates"), files, tree.configcrates);
    const combination = block.configcrates.join("/");
    if (files.length > 1 && !checked.has(combination)) checkTogether(files);
    checked.add(combination);
    const audience = `hosts that match ${block.match.join(", ")}`;
    for (const file of files) warnOfMissingVars(findings, file, { vars: block.vars, audience });
    await pause();
  }
  warnOfShadowedBlocks(tree.blocks);
}

/** A file that looks meant for Muster and would never be read must not pass in silence. */
function checkLayout(findings: Findings, files: TreeFiles): void {
  for (const path of files.keys()) {
    const top = path.split("/")[0]!;
    if (CONTENT_FOLDERS.includes(top)) continue;
    if (!YAML_FOLDERS.includes(top) && YAML.test(path)) {
      const folders = [...YAML_FOLDERS, ...CONTENT_FOLDERS];
      const advice = nearest(top, folders)
        ? didYouMean(top, folders)
        : `. YAML belongs under ${YAML_FOLDERS.join("/ or ")}/`;
      findings.problem(
        { file: path, line: 1, column: 1 },
        `"${top}" is no part of a tree${advice}`,
      );
    } else if (YAML_FOLDERS.includes(top) && !YAML.test(path) && !/\.md$/i.test(path)) {
      findings.warn({ file: path }, "this is not read, because its name does not end in .yaml");
    }
  }
}
