import type { Place } from "../../lib/problems.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { stringsIn } from "../../lib/values.ts";
import { hasMarkup } from "../template/markup.ts";
import type { Findings, Located } from "./findings.ts";

/** A var, or a part of the item, that a template cannot do without. */
export interface VarUse {
  root: "vars" | "item";
  path: string[];
  place: Place;
}

const ROOT_NAMES = ["vars", "traits", "hostname", "item"];

/** Checks the Liquid in every string of a value, and gives the vars that it needs. */
export async function checkStrings(value: Located, { command = false } = {}): Promise<VarUse[]> {
  const uses: VarUse[] = [];
  for (const [text, path] of stringsIn(value.value)) {
    if (text.startsWith("secret:")) {
      value.at(...path).problem("this version has no secrets. Tag the text !raw if it is meant");
    }
    if (!hasMarkup(text)) continue;
    const { place } = value.at(...path);
    uses.push(...await checkText(value.findings, text, { command, placeOf: () => place }));
  }
  return uses;
}

/** Checks the Liquid in a template file, and gives the vars that it needs. */
export function checkTemplateFile(
  findings: Findings,
  file: string,
  text: string,
): Promise<VarUse[]> {
  return checkText(findings, text, {
    command: false,
    placeOf: (line, column) => ({ file, line, column }),
  });
}

interface Setting {
  command: boolean;
  placeOf(line?: number, column?: number): Place;
}

async function checkText(
  findings: Findings,
  text: string,
  { command, placeOf }: Setting,
): Promise<VarUse[]> {
  if (!hasMarkup(text)) return [];
  const { inspectTemplate } = await import("../template/inspect.ts");
  const { fault, needs } = inspectTemplate(text, { command });
  if (fault) findings.problem(placeOf(fault.line, fault.column), fault.message);
  const uses: VarUse[] = [];
  for (const [root, ...path] of needs) {
    if (root === "vars" || root === "item") uses.push({ root, path, place: placeOf() });
    else if (!ROOT_NAMES.includes(root!)) {
      findings.warn(placeOf(), `${root} is not defined${didYouMean(root!, ROOT_NAMES)}`);
    }
  }
  return uses;
}
