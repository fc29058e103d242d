import { didYouMean } from "../../lib/suggest.ts";
import { scalarText } from "../../lib/values.ts";
import { hasMarkup } from "../template/markup.ts";
import type { Located } from "../tree/findings.ts";
import { serverGuardrail } from "./guardrails.ts";
import { STEP_FACTS } from "./step_facts.ts";
import { markupIn } from "./templates.ts";

/** The names that may be used, each with the keys under it where those are known. */
export type Names = Partial<Record<"params" | "hostname" | "batch" | "steps", string[]>>;

/** Checks a command in a definition, if there is one. */
export async function checkCommand(
  written: Located,
  { names, force }: { names: Names; force: boolean | undefined },
): Promise<void> {
  await checkTemplate(written, { names, command: true });
  // Only a warning: a later version that knows more dangers must still load this tree.
  const danger = serverGuardrail(scalarText(written.value) ?? "");
  if (!danger || (force && !danger.catastrophic)) return;
  const advice = danger.catastrophic ? "" : '. If you mean it, add "force: true"';
  written.warn(`the guardrail will block this, because ${danger.reason}${advice}`);
}

export async function checkTemplate(
  written: Located,
  { names, command }: { names: Names; command: boolean },
): Promise<void> {
  const text = written.value;
  if (typeof text !== "string" || !hasMarkup(text)) return;
  const { inspectTemplate } = await import("../template/inspect.ts");
  const { fault, needs } = inspectTemplate(text, { command });
  if (fault) return written.problem(fault.message);
  if (/\|\s*unquoted\b/.test(markupIn(text))) {
    written.problem(
      '"unquoted" would let a value become shell syntax. For several words, use a list',
    );
  }
  for (const path of needs) {
    const fault = nameFault(path, names);
    if (fault) written.problem(fault);
  }
}

/** What is wrong with a name such as `["steps", "check", "stdout"]`, if anything. */
export function nameFault([root, key, fact]: string[], names: Names): string | undefined {
  const keys = new Map(Object.entries(names)).get(root!);
  if (!keys) return `${root} is not defined here${didYouMean(root!, Object.keys(names))}`;
  if (key === undefined || (root !== "params" && root !== "steps")) return undefined;
  if (!keys.includes(key)) return `${root}.${key} is not defined${didYouMean(key, keys)}`;
  if (root === "steps" && fact !== undefined && !STEP_FACTS.some((own) => own === fact)) {
    return `a step has no "${fact}"${didYouMean(fact, STEP_FACTS)}`;
  }
}
