import { basename, dirname, resolve, sep } from "node:path";
import { MusterError, unlessMissing } from "../../lib/errors.ts";
import type { Problem } from "../../lib/problems.ts";
import type { Policy } from "../policy.ts";
import { assemblePolicy } from "../resolve.ts";
import { Assets } from "./assets.ts";
import { type ConfigcrateFile, readConfigcrate } from "./configcrate.ts";
import { checkReferences, checkTogether } from "./cross_checks.ts";
import type { TreeFile } from "./files.ts";
import { Findings } from "./findings.ts";
import { diskFile, readTreeFolder } from "./folder.ts";
import { stemOf } from "./layout.ts";

export interface Standalone {
  policy: Policy;
  /** The files that the policy names, by digest. */
  content: Map<string, TreeFile>;
  warnings: Problem[];
}

/**
 * Makes a policy straight from configcrate files, with no server. Templates and files come from
 * the tree that the first one is in, or else from folders beside it.
 */
export async function loadStandalone(paths: readonly string[]): Promise<Standalone> {
  const findings = new Findings();
  const opened = paths.map((path) => {
    const info = unlessMissing(() => Deno.statSync(path));
    if (!info?.isFile) throw new MusterError("notFound", `there is no file ${path}`);
    return { path, root: findings.open(path, diskFile(path, info.size)) };
  });
  const files = readTreeFolder(rootOf(paths[0] ?? "."), ["templates", "files"]);
  const assets = new Assets(files);
  const configcrates = new Map<string, ConfigcrateFile>();
  for (const { path, root } of opened) {
    const name = stemOf(basename(path));
    if (configcrates.has(name)) {
      findings.problem({ file: path }, `duplicate configcrate name "${name}"`);
    }
    configcrates.set(name, await readConfigcrate(name, root, assets));
  }
  for (const file of configcrates.values()) checkReferences(file, configcrates);
  checkTogether([...configcrates.values()]);
  for (const place of [...findings.secrets.values()].flat()) {
    findings.problem(place, "a secret needs a server");
  }
  for (const { configcrate, writtenLookups } of configcrates.values()) {
    if (configcrate.lookups) writtenLookups!.problem("a lookup needs a server");
  }
  return {
    warnings: findings.conclude("the configuration"),
    policy: assemblePolicy([...configcrates.values()], {}),
    content: new Map(
      [...files.values()].flatMap((file) => file.sha256 ? [[file.sha256, file]] : []),
    ),
  };
}

function rootOf(configcrate: string): string {
  const folder = dirname(resolve(configcrate));
  const inTree = (folder + sep).lastIndexOf(`${sep}configcrates${sep}`);
  return inTree < 0 ? folder : folder.slice(0, inTree + 1);
}
