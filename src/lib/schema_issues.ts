/** Words zod's findings for the person who wrote the input. */
import { z } from "zod/v4";
import { didYouMean } from "./suggest.ts";
import { clip } from "./text.ts";
import { formatPath, scalarText, valueAt, type ValuePath } from "./values.ts";

export interface Issue {
  path: ValuePath;
  /** Whether the key or its value is at fault. */
  part: "key" | "value";
  message: string;
}

export type Checked<T> = { ok: true; value: T } | { ok: false; issues: Issue[] };

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** Checks `input` against `schema`. `subject` names the whole, as in "a file resource". */
export function checkSchema<S extends z.ZodType>(
  schema: S,
  input: unknown,
  subject: string,
  { jitless = false } = {},
): Checked<z.output<S>> {
  const result = schema.safeParse(input, { jitless });
  if (result.success) return { ok: true, value: result.data };
  const issues = result.error.issues.flatMap((issue): Issue[] => {
    const { path } = issue;
    if (issue.code === "unrecognized_keys") {
      const known = Object.keys(shapeOf(schemaAt(schema, path)) ?? {});
      return issue.keys.map((key) => ({
        path: [...path, key],
        part: "key",
        message: `unknown key "${formatPath([...path, key])}" in ${subject}` +
          didYouMean(key, known),
      }));
    }
    const name = path.length > 0 ? `"${formatPath(path)}"` : subject;
    return [{ path, part: "value", message: `${name} ${complaint(issue, given(input, path))}` }];
  });
  return { ok: false, issues };
}

/** The input at `path`, allowing for a bare item that stands for a list of one. */
function given(input: unknown, path: ValuePath): unknown {
  return path.reduce(
    (value: unknown, key) => key === 0 && !Array.isArray(value) ? value : valueAt(value, [key]),
    input,
  );
}

function complaint(issue: z.core.$ZodIssue, value: unknown): string {
  if (value === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${describe(value)}`;
    case "invalid_value":
      // A schema's own words, where it has them, in place of every spelling that it takes.
      if (issue.message.startsWith("must ")) return issue.message;
      return `must be ${issue.values.map(String).join(" or ")}, not ${describe(value)}`;
    case "too_small":
      if (issue.origin === "number" || issue.origin === "int") {
        return `must be at least ${issue.minimum}`;
      }
      if (issue.minimum === 1) return "must not be empty";
      return `must have at least ${issue.minimum} ${unit(issue.origin)}`;
    case "too_big":
      return issue.origin === "number" || issue.origin === "int"
        ? `must be at most ${issue.maximum}`
        : `may have at most ${issue.maximum} ${unit(issue.origin)}`;
    default:
      return /^(must|may|is) /.test(issue.message)
        ? clip(issue.message, 300)
        : `is invalid: ${issue.message}`;
  }
}

function unit(origin: string): string {
  return origin === "string" ? "characters" : "items";
}

function describe(value: unknown): string {
  const text = scalarText(value);
  if (text !== undefined) return typeof value === "string" ? `"${clip(text, 60)}"` : text;
  return value === null ? "empty" : Array.isArray(value) ? "a list" : "a map";
}

/** The schema that describes the data, under any defaults and conversions around it. */
export function unwrapSchema(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) {
    return unwrapSchema(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  }
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrapSchema(schema.unwrap()) : schema;
}

/** The keys of a schema that describes a map. */
export function shapeOf(
  schema: z.core.$ZodType | undefined,
): Record<string, z.ZodType> | undefined {
  const inner = schema && unwrapSchema(schema);
  return inner instanceof z.ZodObject ? inner.shape : undefined;
}

function schemaAt(root: z.core.$ZodType, path: ValuePath): z.core.$ZodType | undefined {
  let schema: z.core.$ZodType | undefined = root;
  for (const key of path) {
    const inner: z.core.$ZodType | undefined = schema && unwrapSchema(schema);
    if (inner instanceof z.ZodArray) schema = inner.element;
    else if (inner instanceof z.ZodRecord) schema = inner.valueType;
    else schema = shapeOf(inner)?.[String(key)];
  }
  return schema;
}
