/** Which file of a tree is what. */
import { basename } from "node:path/posix";
import { didYouMean, nearest } from "../../lib/suggest.ts";
import type { TreeFiles } from "./files.ts";
import type { Findings } from "./findings.ts";

const YAML = /\.ya?ml$/i;
const YAML_FOLDERS = ["configcrates", "usercrates", "hosts", "tasks", "workflows", "frameworks"];
const CONTENT_FOLDERS = ["templates", "files"];
const TOP_FILES = ["roles.yaml", "environments.yaml", "waivers.yaml"];
/** A framework may also be an OSCAL catalog in JSON. */
export const FRAMEWORK_FILE = /^frameworks\/.*\.(ya?ml|json)$/i;

/** A YAML file's name without its folder and extension, which is also a configcrate's name. */
export function stemOf(path: string): string {
  return basename(path).replace(YAML, "");
}

/** The YAML files in a top-level folder and below, in path order. */
export function yamlIn(files: TreeFiles, folder: string): string[] {
  return [...files.keys()].filter((path) => path.startsWith(`${folder}/`) && YAML.test(path));
}

/** The path of a top-level file such as `roles.yaml`, whichever extension it has. */
export function topFile(findings: Findings, files: TreeFiles, name: string): string | undefined {
  const [path, ...others] = [...files.keys()].filter((path) => spelledOut(path) === name);
  for (const file of others) reportTwin(findings, file, path!);
  return path;
}

/** Reports a file that differs from another in nothing but how its name is spelled. */
export function reportTwin(findings: Findings, file: string, first: string): void {
  findings.problem({ file, line: 1, column: 1 }, `there is also ${first}. Merge the two`);
}

function spelledOut(path: string): string {
  return path.replace(YAML, ".yaml");
}

/** A file that looks meant for Muster and would never be read must not pass in silence. */
export function checkLayout(findings: Findings, files: TreeFiles): void {
  for (const path of files.keys()) {
    const top = path.split("/")[0]!;
    if (CONTENT_FOLDERS.includes(top) || TOP_FILES.includes(spelledOut(path))) continue;
    if (FRAMEWORK_FILE.test(path)) continue;
    if (!YAML_FOLDERS.includes(top) && YAML.test(path)) {
      const names = top === path ? TOP_FILES : [...YAML_FOLDERS, ...CONTENT_FOLDERS];
      const advice = nearest(top, names)
        ? didYouMean(top, names)
        : `. YAML belongs under ${YAML_FOLDERS.join("/, ")}/, or in ${TOP_FILES.join(" or ")}`;
      findings.problem(
        { file: path, line: 1, column: 1 },
        `"${top}" is no part of a tree${advice}`,
      );
    } else if (YAML_FOLDERS.includes(top) && !YAML.test(path) && !/\.md$/i.test(path)) {
      findings.warn({ file: path }, "this is not read, because its name does not end in .yaml");
    }
  }
}
