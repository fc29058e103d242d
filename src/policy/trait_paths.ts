/** Dot paths into traits. A key may itself hold dots, as the package `python3.11` does. */
import type { Finding } from "../contract/query.ts";
import type { Traits } from "../contract/traits.ts";

/** The group that a path starts in. */
export function groupOf(path: string): string {
  return path.split(".", 1)[0]!;
}

/** What lies at a path, if anything. */
export function traitAt(value: unknown, path: string): unknown {
  if (!isBranch(value)) return undefined;
  if (Object.hasOwn(value, path)) return value[path];
  for (let dot = path.indexOf("."); dot >= 0; dot = path.indexOf(".", dot + 1)) {
    const key = path.slice(0, dot);
    const found = Object.hasOwn(value, key) ? traitAt(value[key], path.slice(dot + 1)) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

/** What a query finds at a path. */
export function findingAt(traits: Traits, path: string): Finding {
  const [value, error] = [traitAt(traits, path), traitAt(traits, `${groupOf(path)}.error`)];
  const fault = typeof error === "string" ? { error } : {};
  return { value: value ?? null, found: value !== undefined, ...fault };
}

/** Whether a trait is a scalar that prints as `wanted`, or a list that has one. */
export function traitIs(value: unknown, wanted: string): boolean {
  const is = (own: unknown): boolean => own !== undefined && !isBranch(own) && `${own}` === wanted;
  return Array.isArray(value) ? value.some((item) => !Array.isArray(item) && is(item)) : is(value);
}

/** Every scalar and list at or under some paths, by its whole path. */
export function flatten(traits: Traits, paths: readonly string[]): Traits {
  const flat: Traits = {};
  const add = (path: string, value: unknown): void => {
    if (isBranch(value)) {
      for (const key of Object.keys(value)) {
        add(`${path}.${key}`, value[key]);
      }
    } else if (value !== undefined) flat[path] = value;
  };
  for (const path of paths) add(path, traitAt(traits, path));
  return flat;
}

function isBranch(value: unknown): value is Traits {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
