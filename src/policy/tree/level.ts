import { anyMap, listOf, nonEmptyText } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { scalarText, type ValueMap } from "../../lib/values.ts";
import type { Located } from "./findings.ts";
import { checkStrings } from "./markup_checks.ts";

/** What one `common.yaml`, role, environment, match block or override gives its hosts. */
export interface Level {
  /** How a trace names it: a file, `role:NAME` or `environments.yaml:NAME`. */
  source: string;
  configcrates: string[];
  /** Configcrates of the levels before this one that its hosts do not get. */
  exclude: string[];
  vars: ValueMap;
  written: Located;
}

/** The keys that every level takes. */
export const LEVEL_KEYS = {
  configcrates: listOf(nonEmptyText).default([]),
  vars: anyMap.default({}),
};

/** The names of one kind of thing. `undefined` when the file that defines them is unreadable. */
export type Names = ReadonlySet<string> | undefined;

/** Makes a level of keys that have passed their schema, and checks what they refer to. */
export async function readLevel(
  written: Located,
  keys: Partial<Level> & { source: string },
  known: Names,
): Promise<Level> {
  const { source, configcrates = [], exclude = [], vars = {} } = keys;
  await checkStrings(written.at("vars"));
  checkNames(written.at("configcrates"), "configcrate", known);
  if (exclude.length > 0) checkNames(written.at("exclude"), "configcrate", known);
  for (const name of exclude.filter((name) => configcrates.includes(name))) {
    written.at("exclude").problem(`"${name}" is both given and excluded here. Remove one`);
  }
  return { source, configcrates, exclude, vars, written };
}

/** Reports each name in a list that is not among the `known` ones of its kind. */
export function checkNames(list: Located, kind: string, known: Names): void {
  for (const reference of list.items()) {
    const name = scalarText(reference.value);
    if (name && known && !known.has(name)) {
      reference.problem(`unknown ${kind} "${name}"${didYouMean(name, known)}`);
    }
  }
}
