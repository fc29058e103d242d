/** Schemas for what people type in YAML. Each takes every spelling that has one meaning. */
import { z } from "zod/v4";
import { parseBytes } from "./bytes.ts";
import { parseDuration } from "./duration.ts";
import { isMap, isMarked, scalarText, type Value, type ValueMap } from "./values.ts";

/** Checks a scalar as the text that was typed, so that `1.10` and `no` are good strings. */
export function asText<S extends z.ZodType>(schema: S): z.ZodPreprocess<S> {
  return z.preprocess((value) => scalarText(value) ?? value, schema);
}

/** A scalar that `parse` must make sense of. `expected` completes "must be ...". */
export function parsed<T>(
  expected: string,
  parse: (text: string) => T | undefined,
): z.ZodType<T, unknown> {
  return asText(
    z.string().transform((typed, context) => {
      const value = parse(typed.trim());
      if (value !== undefined) return value;
      context.addIssue({ code: "custom", message: `must be ${expected}, not "${typed}"` });
      return z.NEVER;
    }),
  );
}

export const text = asText(z.string());
export const nonEmptyText = asText(z.string().min(1));

/** One of a few words. */
export function choice<const T extends readonly [string, ...string[]]>(
  words: T,
): z.ZodType<T[number], unknown> {
  return asText(z.enum(words));
}

export const flag = z.preprocess((value) => {
  const word = scalarText(value)?.toLowerCase() ?? "";
  if (/^(true|yes|on)$/.test(word)) return true;
  return /^(false|no|off)$/.test(word) ? false : value;
}, z.boolean());

/** A whole number from `min` to `max`, quoted or not. */
export function integer(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number, unknown> {
  return z.preprocess((value) => {
    const typed = scalarText(value) ?? "";
    if (/^[-+]?\d+(\.0*)?$/.test(typed)) return Number(typed);
    return isMarked(value) ? value.text : value;
  }, z.number().int().min(min).max(max));
}

/** Milliseconds, from `30s` or `1h30m`. */
export const duration = parsed("a duration such as 30s, 5m, 24h or 7d", parseDuration);

/** Bytes, from `1048576`, `50MiB` or `5 GB`. */
export const byteSize = parsed("a size such as 50MiB", (typed) => parseBytes(typed) || undefined);

/** A {@link duration} with a floor. */
export function durationOfAtLeast(least: string): z.ZodType<number, unknown> {
  return duration.refine((ms) => ms >= parseDuration(least)!, `must be at least ${least}`);
}

/** A list, where one bare item means a list of one and nothing means none. */
export function listOf<S extends z.ZodType>(item: S): z.ZodType<z.output<S>[], unknown> {
  return z.preprocess(
    (value) => value === null ? [] : Array.isArray(value) || value === undefined ? value : [value],
    z.array(item),
  );
}

/** A map with known keys. A key with no value counts as not given, as does the whole map. */
export function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodPreprocess<z.ZodObject<Shape, z.core.$strict>> {
  return z.preprocess((value) => {
    if (value === null || value === undefined) return {};
    if (!isMap(value)) return scalarText(value) ?? value;
    // An unknown key stays, so that it is reported even when it has no value.
    const given = Object.entries(value).filter(([key, item]) => item !== null || !(key in shape));
    return Object.fromEntries(given);
  }, z.strictObject(shape));
}

/** Any value, kept exactly as it was read. */
export const anyValue = z.custom<Value>();

/** A map of anything, kept exactly as it was read. */
export const anyMap = z.custom<ValueMap>(isMap, "must be a map of names to values");
