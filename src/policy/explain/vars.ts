import type { VarSource } from "../../contract/config_trace.ts";
import { formatPlace } from "../../lib/problems.ts";
import { compareText } from "../../lib/text.ts";
import { isMap, isMarked, MARK, mergeValues, valueAt, type ValueMap } from "../../lib/values.ts";
import type { Assignment } from "../assignment.ts";
import { configcratesOf } from "../resolve.ts";
import type { MatchBlock } from "../tree/hosts.ts";
import type { Tree } from "../tree/load.ts";

/** Every value that a block's hosts see, with the level that set it. */
export function varSources(tree: Tree, block: MatchBlock, assignment: Assignment): VarSource[] {
  const { vars, weakestFirst } = assignment;
  const sources: VarSource[] = [];
  for (const path of leavesOf(vars)) {
    const level = weakestFirst.findLast((level) => valueAt(level.vars, path) !== undefined)!;
    sources.push({
      key: path.join("."),
      value: asJson(valueAt(vars, path)),
      source: level === block || level === block.override ? "match-block" : level.source,
      at: formatPlace(level.written.at("vars", ...path).place),
    });
  }
  for (const { configcrate, writtenVars } of configcratesOf(tree, assignment)) {
    const seen = mergeValues(configcrate.vars, vars);
    for (const path of leavesOf(configcrate.vars)) {
      const value = valueAt(seen, path);
      if (value === undefined || valueAt(vars, path) !== undefined) continue;
      const { place } = writtenVars!.at(...path);
      sources.push({
        key: path.join("."),
        value: asJson(value),
        source: place.file,
        at: formatPlace(place),
        configcrate: configcrate.name,
      });
    }
  }
  return sources.sort((a, b) => compareText(a.key, b.key));
}

/** The path of each value that merging takes or leaves whole: all but the maps that have keys. */
export function leavesOf(vars: ValueMap): string[][] {
  return Object.entries(vars).flatMap(([key, value]) => {
    const inner = isMap(value) ? leavesOf(value) : [];
    return inner.length > 0 ? inner.map((path) => [key, ...path]) : [[key]];
  });
}

/** Vars as plain JSON. A number that JSON would respell, such as `1.10`, becomes text. */
export function varsAsJson(vars: ValueMap): Record<string, unknown> {
  return Object.fromEntries(Object.entries(vars).map(([key, value]) => [key, asJson(value)]));
}

function asJson(value: unknown): unknown {
  if (isMarked(value)) {
    return value[MARK] === "spelled" && typeof value.value === "boolean" ? value.value : value.text;
  }
  if (Array.isArray(value)) return value.map(asJson);
  return isMap(value) ? varsAsJson(value) : value;
}
