import { stringsIn } from "../../lib/values.ts";

/** Whether text has Liquid in it. The engine is slow to load, and other text never needs it. */
export function hasMarkup(text: string): boolean {
  return text.includes("{{") || text.includes("{%");
}

/** Whether any string inside a value has Liquid in it. */
export function containsMarkup(value: unknown): boolean {
  return stringsIn(value).some(([text]) => hasMarkup(text));
}
