import { anyMap, listOf, nonEmptyText } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { scalarText, type ValueMap } from "../../lib/values.ts";
import { crateOfUser } from "../usercrates.ts";
import type { Located } from "./findings.ts";
import { checkStrings } from "./markup_checks.ts";

/** What one `common.yaml`, role, environment, match block or override gives its hosts. */
export interface Level {
  /** How a trace names it: a file, `role:NAME` or `environments.yaml:NAME`. */
  source: string;
  configcrates: string[];
  usercrates: string[];
  /** What the levels before this one give and its hosts do not get. A usercrate is `user:NAME`. */
  exclude: string[];
  vars: ValueMap;
  written: Located;
}

/** The keys that every level takes. */
export const LEVEL_KEYS = {
  configcrates: listOf(nonEmptyText).default([]),
  usercrates: listOf(nonEmptyText).default([]),
  vars: anyMap.default({}),
};

/** The names of one kind of thing. `undefined` when the file that defines them is unreadable. */
export type Names = ReadonlySet<string> | undefined;

/** What a level can give. */
export type Crates = Record<"configcrates" | "usercrates", ReadonlySet<string>>;

/** What a file under `hosts/` can refer to. */
export type Known = Crates & Record<"roles" | "environments", Names>;

/** Makes a level of keys that have passed their schema, and checks what they refer to. */
export async function readLevel(
  written: Located,
  keys: Partial<Level> & { source: string },
  known: Crates,
): Promise<Level> {
  const { source, configcrates = [], usercrates = [], vars = {} } = keys;
  await checkStrings(written.at("vars"));
  checkNames(written.at("configcrates"), "configcrate", known.configcrates);
  checkNames(written.at("usercrates"), "usercrate", known.usercrates);
  // A bare name means the usercrate where no configcrate has it.
  const isUser = (name: string): boolean =>
    !known.configcrates.has(name) && known.usercrates.has(name);
  const exclude = (keys.exclude ?? []).map((name) => isUser(name) ? crateOfUser(name) : name);
  if (exclude.length > 0) {
    const users = [...known.usercrates].flatMap((name) => [name, crateOfUser(name)]);
    checkNames(written.at("exclude"), "configcrate", new Set([...known.configcrates, ...users]));
  }
  const given = [...configcrates, ...usercrates.map(crateOfUser)];
  for (const name of exclude.filter((name) => given.includes(name))) {
    written.at("exclude").problem(`"${name}" is both given and excluded here. Remove one`);
  }
  return { source, configcrates, usercrates, exclude, vars, written };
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
