import { dirname } from "node:path/posix";
import type { Problem } from "../../lib/problems.ts";
import { slicer } from "../../lib/timers.ts";
import { assignmentOf, blocksAndOverrides } from "../assignment.ts";
import { configcratesOf } from "../resolve.ts";
import { type Definitions, readDefinitions } from "../tasks/definitions.ts";
import { Assets } from "./assets.ts";
import { type ConfigcrateFile, readConfigcrate } from "./configcrate.ts";
import {
  checkAssigned,
  checkReferences,
  checkTogether,
  warnOfMissingVars,
} from "./cross_checks.ts";
import { readEnvironments } from "./environments.ts";
import type { TreeFiles } from "./files.ts";
import { Findings, type Located } from "./findings.ts";
import { type MatchBlock, readCommon, readMatchBlocks, warnOfShadowedBlocks } from "./hosts.ts";
import { checkLayout, reportTwin, stemOf, topFile, yamlIn } from "./layout.ts";
import type { Level, Names } from "./level.ts";
import { checkRolesAgree, readRoles, type Roles } from "./roles.ts";

/** A valid stacks tree. */
export interface Tree {
  configcrates: ReadonlyMap<string, ConfigcrateFile>;
  roles: Roles;
  environments: ReadonlyMap<string, Level>;
  /** Each `common.yaml`, by its folder. */
  commons: ReadonlyMap<string, Level>;
  /** In the order that they are tried. */
  blocks: readonly MatchBlock[];
  definitions: Definitions;
}

/** Reads and checks a whole tree. Throws one error that lists every problem in it. */
export async function loadTree(files: TreeFiles): Promise<{ tree: Tree; warnings: Problem[] }> {
  const findings = new Findings();
  checkLayout(findings, files);
  const configcrates = await readConfigcrates(findings, files);
  const crateNames = new Set(configcrates.keys());

  /** Gives `undefined` for an unreadable file, so that references into it are not reported. */
  const readTop = async <T>(
    name: string,
    read: (root: Located, configcrates: Names) => Promise<ReadonlyMap<string, T>>,
  ): Promise<ReadonlyMap<string, T> | undefined> => {
    const path = topFile(findings, files, name);
    if (!path) return new Map();
    const root = findings.open(path, files.get(path)!);
    return root && await read(root, crateNames);
  };
  const roles = await readTop("roles.yaml", readRoles);
  const environments = await readTop("environments.yaml", readEnvironments);
  const known = {
    configcrates: crateNames,
    roles: roles && new Set(roles.keys()),
    environments: environments && new Set(environments.keys()),
  };

  const pause = slicer();
  const commons = new Map<string, Level>();
  const blocks: MatchBlock[] = [];
  for (const path of yamlIn(files, "hosts")) {
    const root = findings.open(path, files.get(path)!);
    if (!root) continue;
    if (stemOf(path).toLowerCase() === "common") {
      const twin = commons.get(dirname(path));
      if (twin) reportTwin(findings, path, twin.source);
      commons.set(dirname(path), await readCommon(root, known));
    } else {
      for (const block of await readMatchBlocks(root, known)) blocks.push(block);
    }
    await pause();
  }

  const tree: Tree = {
    configcrates,
    roles: roles ?? new Map(),
    environments: environments ?? new Map(),
    commons,
    blocks,
    definitions: await readDefinitions(findings, files),
  };
  await crossCheck(findings, tree);
  return { tree, warnings: findings.conclude("the tree") };
}

async function readConfigcrates(
  findings: Findings,
  files: TreeFiles,
): Promise<Map<string, ConfigcrateFile>> {
  const pause = slicer();
  const assets = new Assets(files);
  const configcrates = new Map<string, ConfigcrateFile>();
  const paths = new Map<string, string>();
  for (const path of yamlIn(files, "configcrates")) {
    const name = stemOf(path);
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
  return configcrates;
}

async function crossCheck(findings: Findings, tree: Tree): Promise<void> {
  const pause = slicer();
  for (const file of tree.configcrates.values()) {
    checkReferences(file, tree.configcrates);
    checkTogether([file]);
    await pause();
  }
  const seen = new Set<string>();
  const isNew = (kind: string, names: Iterable<string>): boolean =>
    seen.size < seen.add(JSON.stringify([kind, ...names])).size;
  for (const block of blocksAndOverrides(tree)) {
    const assignment = assignmentOf(tree, block);
    const { written, exclude } = block.override ?? block;
    const files = configcratesOf(tree, assignment);
    checkAssigned(written.at("configcrates"), files, tree.configcrates);
    if (files.length > 1 && isNew("crates", assignment.configcrates.keys())) checkTogether(files);
    if (isNew("roles", block.roles)) checkRolesAgree(tree.roles, block.roles);
    for (const name of exclude.filter((name) => !assignment.excluded.includes(name))) {
      written.at("exclude").warn(`nothing gives these hosts "${name}", so it is not excluded`);
    }
    const audience = block.override?.hostname ?? `hosts that match ${block.match.join(", ")}`;
    const { vars } = assignment;
    for (const file of files) warnOfMissingVars(findings, file, { vars, audience });
    await pause();
  }
  warnOfShadowedBlocks(tree.blocks);
}
