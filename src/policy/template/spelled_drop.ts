import { Drop } from "liquidjs";
import { isMap, isMarked, MARK, spelled, type Value } from "../../lib/values.ts";

/** A scalar such as `1.10` or `no` inside Liquid: it prints as typed, and tests as its value. */
export class SpelledDrop extends Drop {
  constructor(readonly text: string, readonly value: number | boolean) {
    super();
  }

  override valueOf(): number | boolean {
    return this.value;
  }

  /** A leading zero, as in `0644`, is not a JSON number, and dropping it would change it. */
  toJSON(): unknown {
    if (typeof this.value === "boolean") return this.value;
    return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(this.text) ? rawJson(this.text) : this.text;
  }

  equals(other: unknown): boolean {
    return typeof other === "string" ? other === this.text : other?.valueOf() === this.value;
  }

  gt(other: unknown): boolean {
    return Number(this.value) > Number(other);
  }

  geq(other: unknown): boolean {
    return Number(this.value) >= Number(other);
  }

  lt(other: unknown): boolean {
    return Number(this.value) < Number(other);
  }

  leq(other: unknown): boolean {
    return Number(this.value) <= Number(other);
  }
}

const rawJson: (text: string) => unknown = Reflect.get(JSON, "rawJSON");

/** Replaces spelled scalars by their text, for a filter that works on text. */
export function asTyped(data: unknown): unknown {
  if (data instanceof SpelledDrop) return data.text;
  return Array.isArray(data) ? data.map(asTyped) : data;
}

/** A value as Liquid sees it, with none of its text taken for a template. */
export function toLiquid(value: Value): unknown {
  if (isMarked(value)) {
    return value[MARK] === "spelled" ? new SpelledDrop(value.text, value.value) : value.text;
  }
  if (Array.isArray(value)) return value.map(toLiquid);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toLiquid(item)]));
}

/** Turns what an expression gave back into a value. */
export function fromLiquid(data: unknown): Value {
  if (data instanceof SpelledDrop) return spelled(data.text, data.value);
  if (data instanceof Drop) return fromLiquid(data.valueOf());
  if (Array.isArray(data)) return data.map(fromLiquid);
  if (isMap(data)) {
    return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, fromLiquid(item)]));
  }
  const scalar = typeof data === "string" || typeof data === "number" || typeof data === "boolean";
  return scalar ? data : null;
}
