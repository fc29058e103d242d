import { z } from "zod/v4";
import { hostnameGlob } from "../../contract/fields.ts";
import { DAY } from "../../lib/duration.ts";
import { anyValue, asText, listOf, nonEmptyText, parsed, section } from "../../lib/scalars.ts";
import type { Located } from "../tree/findings.ts";
import type { ControlName } from "./control_id.ts";

/** An accepted exception to a control, for some hosts. */
export interface Waiver extends ControlName {
  match: string[];
  reason: string;
  approved_by: string;
  /** As it was written, and the first moment at which the waiver no longer counts. */
  expires: { text: string; at: number } | undefined;
}

const expiry = parsed("a date such as 2030-01-31", (text) => {
  // A date counts to its end, in UTC.
  if (z.iso.date().safeParse(text).success) return { text, at: Date.parse(text) + DAY };
  const isTime = z.iso.datetime({ offset: true }).safeParse(text).success;
  return isTime ? { text, at: Date.parse(text) } : undefined;
});

const waiversFile = section({ waivers: z.array(anyValue).default([]) });
const waiverKeys = section({
  framework: nonEmptyText,
  control: nonEmptyText,
  match: listOf(asText(hostnameGlob)).refine((list) => list.length > 0, "must not be empty")
    .default(["*"]),
  reason: nonEmptyText,
  approved_by: nonEmptyText.default(""),
  expires: expiry.optional(),
});

/** Reads `waivers.yaml`. `resolve` names a control as its framework does, or reports it. */
export function readWaivers(
  root: Located,
  resolve: (framework: [string, Located], control: [string, Located]) => ControlName | undefined,
): Waiver[] {
  const waivers: Waiver[] = [];
  for (const index of root.check(waiversFile, "the waivers file")?.waivers.keys() ?? []) {
    const written = root.at("waivers", index);
    const keys = written.check(waiverKeys, "a waiver");
    if (!keys) continue;
    const { framework, control, match, reason, approved_by, expires } = keys;
    const name = resolve([framework, written.at("framework")], [control, written.at("control")]);
    if (name) waivers.push({ ...name, match, reason, approved_by, expires });
  }
  return waivers;
}
