/** A framework in Muster's own form, which the built-in ones use too. */
import { anyMap, listOf, nonEmptyText, section } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { scalarText } from "../../lib/values.ts";
import type { Located } from "../tree/findings.ts";
import { type Check, readCheck } from "./check.ts";
import { controlKey } from "./control_id.ts";

export interface Control {
  id: string;
  title: string;
  checks: Check[];
}

export interface Framework {
  slug: string;
  title: string;
  /** Which part of the standard its controls are. */
  covers: string;
  /** Its file in the tree, or `built-in`. */
  source: string;
  /** By {@link controlKey}, in the standard's order. */
  controls: ReadonlyMap<string, Control>;
}

export const MOST_CONTROLS = 5000;
/** An id stands in paths and file names. */
export const CONTROL_ID = /^[\p{L}\p{N}][\p{L}\p{N}._() -]{0,63}$/u;

const frameworkKeys = section({
  title: nonEmptyText,
  covers: nonEmptyText.optional(),
  checks: anyMap.default({}),
  controls: anyMap,
});
const controlKeys = section({ title: nonEmptyText, checks: listOf(nonEmptyText).default([]) });

/** Reads a map of checks. One that has a problem is there, as `undefined`. */
export function readChecks(written: Located): Map<string, Check | undefined> {
  const names = Object.keys(written.value ?? {});
  return new Map(names.map((name) => [name, readCheck(name, written.at(name))]));
}

/** Its controls may name its own checks, and those in `shared`. */
export function readFramework(
  slug: string,
  root: Located,
  shared: ReadonlyMap<string, Check | undefined>,
): Framework | undefined {
  const keys = root.check(frameworkKeys, "a framework");
  if (!keys) return undefined;
  const own = Object.keys(keys.checks).length > 0 ? readChecks(root.at("checks")) : [];
  const known = new Map([...shared, ...own]);
  const ids = Object.keys(keys.controls);
  if (ids.length === 0 || ids.length > MOST_CONTROLS) {
    root.at("controls").problem(`a framework must have from 1 to ${MOST_CONTROLS} controls`);
    return undefined;
  }
  const controls = new Map<string, Control>();
  for (const id of ids) {
    const written = root.at("controls", id);
    const twin = controls.get(controlKey(id));
    const fault = !CONTROL_ID.test(id)
      ? "a control's id is at most 64 letters, digits, spaces and . _ - ( )"
      : twin && `"${id}" is another spelling of "${twin.id}"`;
    if (fault) written.report([{ path: [], part: "key", message: fault }]);
    const title = scalarText(written.value);
    const control = title ? { title, checks: [] } : written.check(controlKeys, "a control");
    const checks = [...new Set(control?.checks)].flatMap((name) => {
      if (!known.has(name)) {
        written.at("checks").problem(
          `there is no check "${name}"${didYouMean(name, known.keys())}`,
        );
      }
      return known.get(name) ?? [];
    });
    controls.set(controlKey(id), { id, title: control?.title ?? "", checks });
  }
  return { slug, title: keys.title, covers: keys.covers ?? "", source: root.file, controls };
}
