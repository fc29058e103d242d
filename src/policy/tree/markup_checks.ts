import { isServerSecret, secretIn, secretPath } from "../../contract/secret_path.ts";
import type { Place } from "../../lib/problems.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { clip } from "../../lib/text.ts";
import { stringsIn } from "../../lib/values.ts";
import { hasMarkup } from "../template/markup.ts";
import type { Findings, Located } from "./findings.ts";

/** A var or a part of the item that a template cannot do without, or a lookup that it names. */
export interface VarUse {
  root: "vars" | "item" | "lookups";
  path: string[];
  place: Place;
}

const ROOT_NAMES = ["vars", "traits", "lookups", "hostname", "item"];

/** Checks the Liquid in every string of a value, and gives the vars that it needs. */
export async function checkStrings(value: Located, { command = false } = {}): Promise<VarUse[]> {
  const uses: VarUse[] = [];
  for (const [text, path] of stringsIn(value.value)) {
    const secret = secretIn(text);
    if (secret !== undefined) noteSecret(value.at(...path), secret);
    if (secret !== undefined || !hasMarkup(text)) continue;
    const { place } = value.at(...path);
    uses.push(...await checkText(value.findings, text, { command, placeOf: () => place }));
  }
  return uses;
}

/** Checks that a tree may name a secret, and notes that it does. */
export function noteSecret(written: Located, path: string): void {
  const { secrets } = written.findings;
  if (hasMarkup(path)) {
    written.problem("a secret's path must be written out, since it decides what a host is sent");
  } else if (!secretPath.safeParse(path).success) {
    written.problem(
      `"${clip(path, 60)}" is not a secret's path, such as db/password. For mere text, use !raw`,
    );
  } else if (isServerSecret(path)) {
    written.problem(`"${path}" is under server/, whose secrets are never given to a host`);
  } else secrets.set(path, [...secrets.get(path) ?? [], written.place].slice(0, 20));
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
  const { fault, needs, mentions } = inspectTemplate(text, { command });
  if (fault) findings.problem(placeOf(fault.line, fault.column), fault.message);
  const uses: VarUse[] = [];
  for (const [root, ...path] of needs) {
    if (root === "vars" || root === "item") uses.push({ root, path, place: placeOf() });
    else if (!ROOT_NAMES.includes(root!)) {
      findings.warn(placeOf(), `${root} is not defined${didYouMean(root!, ROOT_NAMES)}`);
    }
  }
  for (const [root, ...path] of mentions) {
    if (root === "lookups") uses.push({ root, path, place: placeOf() });
  }
  return uses;
}
