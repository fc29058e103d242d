/**
 * Data read from YAML, in a form that is also its JSON encoding.
 *
 * JSON would turn `1.10` into `1.1` and `no` into `false`. A scalar whose spelling would be lost
 * that way becomes a marked object instead, under the one key that files may not use.
 */
export type Value = string | number | boolean | null | Marked | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value;
}

export const MARK = "!";

/** Prints as `text`, and compares and tests as `value`. */
export type Spelled = { [MARK]: "spelled"; text: string; value: number | boolean };
/** Text tagged `!raw`, which is never a template. */
export type Raw = { [MARK]: "raw"; text: string };
export type Marked = Spelled | Raw;

export function isMarked(value: unknown): value is Marked {
  return typeof value === "object" && value !== null && MARK in value;
}

export function isMap(value: unknown): value is ValueMap {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(MARK in value);
}

/** A number or boolean, marked only if it was not typed the way that JavaScript prints it. */
export function spelled(text: string, value: number | boolean): Value {
  return String(value) === text ? value : { [MARK]: "spelled", text, value };
}

/** A scalar as it was typed, or `undefined` for null, a list or a map. */
export function scalarText(value: unknown): string | undefined {
  if (isMarked(value)) return value.text;
  const scalar = typeof value === "string" || typeof value === "number" ||
    typeof value === "boolean";
  return scalar ? String(value) : undefined;
}

/** Lays `strong` over `weak`. Maps merge; lists and scalars replace. */
export function mergeValues(weak: ValueMap, strong: ValueMap): ValueMap {
  const merged = { ...weak };
  for (const [key, value] of Object.entries(strong)) {
    const under = merged[key];
    merged[key] = isMap(under) && isMap(value) ? mergeValues(under, value) : value;
  }
  return merged;
}

/** The keys and indexes that lead to a value inside another. */
export type ValuePath = readonly PropertyKey[];

/** `a.b[2].c` */
export function formatPath(path: ValuePath): string {
  return path
    .map((key, at) => typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)
    .join("");
}

/** Every plain string inside a value, with its path. Marked scalars are left out. */
export function* stringsIn(value: unknown, path: ValuePath = []): Generator<[string, ValuePath]> {
  if (typeof value === "string") yield [value, path];
  else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* stringsIn(item, [...path, index]);
  } else if (isMap(value)) {
    for (const [key, item] of Object.entries(value)) yield* stringsIn(item, [...path, key]);
  }
}

/** A copy of a value with each plain string replaced. Marked scalars stay as they are. */
export function mapStrings<T>(value: T, replace: (text: string) => Value): T {
  const map = (own: unknown): unknown => {
    if (typeof own === "string") return replace(own);
    if (Array.isArray(own)) return own.map(map);
    if (!isMap(own)) return own;
    return Object.fromEntries(Object.entries(own).map(([key, item]) => [key, map(item)]));
  };
  return map(value) as T;
}

/** What lies at `path` inside a value, if anything. */
export function valueAt(value: unknown, path: ValuePath): unknown {
  let current = value;
  for (const key of path) {
    if (typeof current !== "object" || current === null || !Object.hasOwn(current, key)) return;
    current = Reflect.get(current, key);
  }
  return current;
}
