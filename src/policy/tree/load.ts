import { dirname } from "node:path/posix";
import type { Place, Problem } from "../../lib/problems.ts";
import { slicer } from "../../lib/timers.ts";
import { assignmentOf, blocksAndOverrides } from "../assignment.ts";
import { readCompliance, type TreeCompliance } from "../compliance/load.ts";
import { configcratesOf } from "../resolve.ts";
import { type Definitions, readDefinitions } from "../tasks/definitions.ts";
import { userOf } from "../usercrates.ts";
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
import type { Crates, Known, Level } from "./level.ts";
import { checkLookups } from "./lookups.ts";
import { checkRolesAgree, readRoles, type Roles } from "./roles.ts";
import { readUsercrate } from "./usercrate.ts";

/** A valid stacks tree. */
export interface Tree {
  configcrates: ReadonlyMap<string, ConfigcrateFile>;
  /** By user. */
  usercrates: ReadonlyMap<string, ConfigcrateFile>;
  /** Where each secret is named. */
  secrets: ReadonlyMap<string, readonly Place[]>;
  roles: Roles;
  environments: ReadonlyMap<string, Level>;
  /** Each `common.yaml`, by its folder. */
  commons: ReadonlyMap<string, Level>;
  /** In the order that they are tried. */
  blocks: readonly MatchBlock[];
  definitions: Definitions;
  compliance: TreeCompliance;
}

/** Reads and checks a whole tree. Throws one error that lists every problem in it. */
export async function loadTree(files: TreeFiles): Promise<{ tree: Tree; warnings: Problem[] }> {
  const findings = new Findings();
  checkLayout(findings, files);
  const assets = new Assets(files);
  const configcrates = await readCrates("configcrate", { findings, files, assets });
  const usercrates = await readCrates("usercrate", { findings, files, assets });
  const crateNames = {
    configcrates: new Set(configcrates.keys()),
    usercrates: new Set(usercrates.keys()),
  };

  /** Gives `undefined` for an unreadable file, so that references into it are not reported. */
  const readTop = async <T>(
    name: string,
    read: (root: Located, crates: Crates) => Promise<ReadonlyMap<string, T>>,
  ): Promise<ReadonlyMap<string, T> | undefined> => {
    const path = topFile(findings, files, name);
    if (!path) return new Map();
    const root = findings.open(path, files.get(path)!);
    return root && await read(root, crateNames);
  };
  const roles = await readTop("roles.yaml", readRoles);
  const environments = await readTop("environments.yaml", readEnvironments);
  const known = {
    ...crateNames,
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
    usercrates,
    secrets: findings.secrets,
    roles: roles ?? new Map(),
    environments: environments ?? new Map(),
    commons,
    blocks,
    definitions: await readDefinitions(findings, files),
    compliance: await readCompliance(findings, files, [
      ...configcrates.values(),
      ...usercrates.values(),
    ]),
  };
  await crossCheck(findings, tree, known);
  return { tree, warnings: findings.conclude("the tree") };
}

async function readCrates(
  kind: "configcrate" | "usercrate",
  { findings, files, assets }: { findings: Findings; files: TreeFiles; assets: Assets },
): Promise<Map<string, ConfigcrateFile>> {
  const pause = slicer();
  const read = kind === "configcrate" ? readConfigcrate : readUsercrate;
  const configcrates = new Map<string, ConfigcrateFile>();
  const paths = new Map<string, string>();
  for (const path of yamlIn(files, `${kind}s`)) {
    const name = stemOf(path);
    const file = await read(name, findings.open(path, files.get(path)!), assets);
    const start = { file: path, line: 1, column: 1 };
    if (userOf(name) !== undefined) findings.problem(start, 'a name cannot start with "user:"');
    else if (paths.has(name)) {
      findings.problem(start, `duplicate ${kind} name "${name}", also in ${paths.get(name)}`);
    } else {
      paths.set(name, path);
      configcrates.set(name, file);
    }
    await pause();
  }
  return configcrates;
}

async function crossCheck(findings: Findings, tree: Tree, known: Known): Promise<void> {
  const pause = slicer();
  const all = new Map(tree.configcrates);
  for (const file of tree.usercrates.values()) all.set(file.configcrate.name, file);
  for (const file of all.values()) {
    checkReferences(file, all);
    checkLookups(file, known);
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
    checkAssigned(written.at("configcrates"), files, all);
    const names = files.map(({ configcrate }) => configcrate.name);
    if (files.length > 1 && isNew("crates", names)) checkTogether(files);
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
