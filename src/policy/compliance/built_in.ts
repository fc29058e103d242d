/** The frameworks and checks that Muster carries. Each is parsed when it is first needed. */
import { Findings, type Located } from "../tree/findings.ts";
import type { Check } from "./check.ts";
import checks from "./checks.yaml" with { type: "text" };
import { type Framework, readChecks, readFramework } from "./framework.ts";
import cis from "./frameworks/cis-v8.yaml" with { type: "text" };
import hipaa from "./frameworks/hipaa.yaml" with { type: "text" };
import iso from "./frameworks/iso-27001.yaml" with { type: "text" };
import nist from "./frameworks/nist-800-53.yaml" with { type: "text" };
import csf from "./frameworks/nist-csf.yaml" with { type: "text" };
import pci from "./frameworks/pci-dss.yaml" with { type: "text" };
import soc2 from "./frameworks/soc2.yaml" with { type: "text" };

const SOURCES = new Map([
  ["nist-800-53", nist],
  ["nist-csf", csf],
  ["cis-v8", cis],
  ["soc2", soc2],
  ["hipaa", hipaa],
  ["pci-dss", pci],
  ["iso-27001", iso],
]);
export const BUILT_IN_SLUGS: readonly string[] = [...SOURCES.keys()];
export const BUILT_IN = "built-in";

let parsedChecks: Map<string, Check | undefined> | undefined;
const parsed = new Map<string, Framework>();

export function builtInChecks(): ReadonlyMap<string, Check | undefined> {
  return parsedChecks ??= parse(checks, readChecks);
}

export function builtInFramework(slug: string): Framework | undefined {
  const source = SOURCES.get(slug);
  if (source && !parsed.has(slug)) {
    parsed.set(slug, parse(source, (root) => readFramework(slug, root, builtInChecks())!));
  }
  return parsed.get(slug);
}

function parse<T>(source: string, read: (root: Located) => T): T {
  const [findings, bytes] = [new Findings(), new TextEncoder().encode(source)];
  const root = findings.open(BUILT_IN, { size: bytes.length, chunks: () => [bytes] });
  const result = root && read(root);
  findings.conclude("a built-in framework");
  return result!;
}
