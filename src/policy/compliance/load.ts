/** What a tree says about compliance: its frameworks, its configcrates' tags, and its waivers. */
import { basename } from "node:path/posix";
import { formatBytes, MIB } from "../../lib/bytes.ts";
import { describeError } from "../../lib/errors.ts";
import { nestsDeeperThan } from "../../lib/json_depth.ts";
import { decodeText } from "../../lib/text.ts";
import { nextTurn } from "../../lib/timers.ts";
import { isMap, scalarText } from "../../lib/values.ts";
import { YAML_LIMITS } from "../../lib/yaml.ts";
import type { ConfigcrateFile } from "../tree/configcrate.ts";
import { readWhole, type TreeFile, type TreeFiles } from "../tree/files.ts";
import type { Findings, Located } from "../tree/findings.ts";
import { FRAMEWORK_FILE, reportTwin, topFile } from "../tree/layout.ts";
import { builtInChecks } from "./built_in.ts";
import { FrameworkCatalog, requireControl } from "./catalog.ts";
import type { ControlName } from "./control_id.ts";
import { type Framework, readFramework } from "./framework.ts";
import { readCatalog } from "./oscal_catalog.ts";
import { readWaivers, type Waiver } from "./waivers.ts";

export interface TreeCompliance {
  catalog: FrameworkCatalog;
  /** By configcrate: the controls that it is evidence for. Ids are as their frameworks spell them. */
  tags: ReadonlyMap<string, readonly ControlName[]>;
  waivers: readonly Waiver[];
}

/** What holds before any tree has been published. */
export const NO_COMPLIANCE: TreeCompliance = {
  catalog: new FrameworkCatalog(),
  tags: new Map(),
  waivers: [],
};

const SLUG = /^[a-z0-9][a-z0-9._-]{0,99}$/;
/** NIST's whole catalog is 10 MiB. */
const CATALOG_LIMIT_BYTES = 32 * MIB;

export async function readCompliance(
  findings: Findings,
  files: TreeFiles,
  crates: Iterable<ConfigcrateFile>,
): Promise<TreeCompliance> {
  const catalog = new FrameworkCatalog(await readFrameworks(findings, files));
  const resolve = (
    [slug, slugAt]: [string, Located],
    [id, idAt]: [string, Located],
  ): ControlName | undefined => {
    if (catalog.isUnreadable(slug)) return undefined;
    const framework = reporting(slugAt, () => catalog.require(slug));
    const control = framework && reporting(idAt, () => requireControl(framework, id));
    return control && { framework: framework.slug, control_id: control.id };
  };

  const tags = new Map<string, ControlName[]>();
  for (const { configcrate, writtenCompliance: written } of crates) {
    if (!written) continue;
    const names = Object.keys(written.value ?? {}).flatMap((slug) => {
      const list = written.at(slug);
      if (catalog.isUnreadable(slug) || !reporting(list, () => catalog.require(slug))) return [];
      return list.items().flatMap((item) =>
        resolve([slug, list], [scalarText(item.value) ?? "", item]) ?? []
      );
    });
    if (names.length > 0) tags.set(configcrate.name, names);
  }

  const path = topFile(findings, files, "waivers.yaml");
  const root = path ? findings.open(path, files.get(path)!) : undefined;
  return { catalog, tags, waivers: root ? readWaivers(root, resolve) : [] };
}

function reporting<T>(written: Located, find: () => T): T | undefined {
  try {
    return find();
  } catch (error) {
    written.problem(describeError(error));
  }
}

async function readFrameworks(
  findings: Findings,
  files: TreeFiles,
): Promise<Map<string, Framework | undefined>> {
  const frameworks = new Map<string, Framework | undefined>();
  const paths = new Map<string, string>();
  for (const [path, file] of files) {
    if (!FRAMEWORK_FILE.test(path)) continue;
    const slug = basename(path).replace(/\.\w+$/, "").toLowerCase();
    if (paths.has(slug)) reportTwin(findings, path, paths.get(slug)!);
    paths.set(slug, path);
    frameworks.set(slug, undefined);
    try {
      if (!SLUG.test(slug)) {
        throw new Error("a framework is named by its file: use letters, digits and . _ -");
      }
      frameworks.set(slug, readFrameworkFile(findings, { slug, path, file }));
    } catch (error) {
      findings.problem({ file: path, line: 1, column: 1 }, describeError(error));
    }
    await nextTurn();
  }
  return frameworks;
}

function readFrameworkFile(
  findings: Findings,
  { slug, path, file }: { slug: string; path: string; file: TreeFile },
): Framework | undefined {
  // A catalog in JSON is large, and the YAML parser would take seconds over it.
  const json = /\.json$/i.test(path) ? parseJson(file) : undefined;
  const root = isOscal(json) ? undefined : findings.open(path, file);
  const value = root ? root.value : json;
  if (!isOscal(value)) return root && readFramework(slug, root, builtInChecks());
  if ("catalog" in value) return readCatalog(slug, path, value);
  throw new Error("this is an OSCAL profile. Use the catalog that it resolves to");
}

function isOscal(value: unknown): value is object {
  return isMap(value) && ("catalog" in value || "profile" in value);
}

function parseJson(file: TreeFile): unknown {
  if (file.size > CATALOG_LIMIT_BYTES) {
    throw new Error(`a catalog may be at most ${formatBytes(CATALOG_LIMIT_BYTES)}`);
  }
  const text = decodeText(readWhole(file));
  if (nestsDeeperThan(text, YAML_LIMITS.nesting)) {
    throw new Error(`a catalog may be nested at most ${YAML_LIMITS.nesting} deep`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`this is not valid JSON: ${describeError(error)}`);
  }
}
