import { clip } from "../../lib/text.ts";
import { isMap, isMarked, MARK, scalarText, type Value } from "../../lib/values.ts";
import type { Comparison, Expression, Name } from "./parse.ts";
import { Version } from "./version.ts";

/** Gives what a name such as `["vars", "port"]` stands for, if it is defined. */
export type Lookup = (path: readonly string[]) => Value | undefined;

type Operand = Value | Version;

/** Whether a condition holds. Nothing but a boolean counts as true or false. */
export function holds(expression: Expression, lookup: Lookup): boolean {
  const value = operand(expression, lookup);
  const plain = value instanceof Version ? value : meaning(value);
  if (typeof plain === "boolean") return plain;
  throw new Error(`${describe(value)} is not true or false. Compare it with something`);
}

/** The value of an expression. */
export function evaluate(expression: Expression, lookup: Lookup): Value {
  const value = operand(expression, lookup);
  if (value instanceof Version) throw new Error("a version can only be compared");
  return value;
}

function operand(expression: Expression, lookup: Lookup): Operand {
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "list":
      return expression.items.map((item) => evaluate(item, lookup));
    case "name": {
      const path = pathOf(expression, lookup);
      const value = lookup(path);
      if (value !== undefined) return value;
      throw new Error(`${path.join(".")} is not defined. Test for it with defined()`);
    }
    case "defined":
      return (lookup(pathOf(expression.name, lookup)) ?? null) !== null;
    case "version":
      return versionOf(operand(expression.operand, lookup));
    case "not":
      return !holds(expression.operand, lookup);
    case "and":
      return holds(expression.left, lookup) && holds(expression.right, lookup);
    case "or":
      return holds(expression.left, lookup) || holds(expression.right, lookup);
    case "compare": {
      const { operator, left, right } = expression;
      return compare(operator, operand(left, lookup), operand(right, lookup));
    }
  }
}

function pathOf({ root, keys }: Name, lookup: Lookup): string[] {
  return [root, ...keys.map((key) => textOf(evaluate(key, lookup), "a key"))];
}

function compare(operator: Comparison, a: Operand, b: Operand): boolean {
  if (operator === "==" || operator === "!=") return equal(a, b) === (operator === "==");
  if (operator === "in") return contains(b, a);
  const order = a instanceof Version || b instanceof Version
    ? versionOf(a).compare(versionOf(b))
    : numberOf(a) - numberOf(b);
  return { "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0 }[operator];
}

/** Against text a scalar counts as it was typed, so that the trait `"12"` equals `12`. */
function equal(a: Operand, b: Operand): boolean {
  if (a instanceof Version || b instanceof Version) return versionOf(a).compare(versionOf(b)) === 0;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, at) => equal(item, b[at]!));
  }
  if (isMap(a) && isMap(b)) {
    const mine = new Map<string, Value>(Object.entries(a));
    return mine.size === Object.keys(b).length &&
      Object.entries(b).every(([key, item]) => mine.has(key) && equal(mine.get(key)!, item));
  }
  const [one, other] = [meaning(a), meaning(b)];
  const byText = typeof one === "string" || typeof other === "string";
  return byText ? scalarText(a) === scalarText(b) : one === other;
}

function contains(whole: Operand, part: Operand): boolean {
  if (Array.isArray(whole)) return whole.some((item) => equal(item, part));
  if (!(whole instanceof Version)) {
    const plain = meaning(whole);
    if (isMap(plain)) return Object.hasOwn(plain, textOf(part, "a key"));
    if (typeof plain === "string") return plain.includes(textOf(part, "part of a text"));
  }
  throw new Error(`"in" needs a list, a map or text after it, not ${describe(whole)}`);
}

/** Text with a dot is refused: as numbers, release 8.10 would be older than 8.9. */
function numberOf(value: Value): number {
  const plain = meaning(value);
  if (typeof plain === "number") return plain;
  if (typeof plain === "string" && /^-?\d+$/.test(plain)) return Number(plain);
  throw new Error(`${describe(value)} is not a number. To order versions, use version()`);
}

function versionOf(value: Operand): Version {
  return value instanceof Version ? value : new Version(textOf(value, "a version"));
}

function textOf(value: Operand, purpose: string): string {
  const text = scalarText(value);
  if (text === undefined) throw new Error(`${describe(value)} cannot be ${purpose}`);
  return text;
}

function meaning(value: Value): Value {
  if (!isMarked(value)) return value;
  return value[MARK] === "spelled" ? value.value : value.text;
}

function describe(value: Operand): string {
  if (value instanceof Version) return "a version";
  if (Array.isArray(value)) return "a list";
  return isMap(value) ? "a map" : clip(JSON.stringify(meaning(value)), 100);
}
