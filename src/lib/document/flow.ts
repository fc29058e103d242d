/** Changes between brackets, which JSON and YAML write alike. */
import {
  indentAt,
  lineEnd,
  type Part,
  splice,
  type Spot,
  startsLine,
  withoutLines,
} from "./syntax.ts";

const COMMA = /(?:\s|(?:\/\/|#).*(?=[\r\n])|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/y;

/** Where the comma after a value is, past any comments. */
function commaAfter(text: string, { end }: Part): number | undefined {
  COMMA.lastIndex = end;
  return COMMA.test(text) ? COMMA.lastIndex - 1 : undefined;
}

/** Adds to a map or list that has items. `entry` is given the indent of a line of its own. */
export function appendFlow(
  text: string,
  parent: Part,
  entry: (indent: string | undefined) => string,
): string {
  const { start, value: last } = parent.items.at(-1)!;
  if (!startsLine(text, start)) return splice(text, [last.end, last.end], `, ${entry(undefined)}`);
  const indent = indentAt(text, start);
  const comma = commaAfter(text, last);
  // After the line, so that a comment on it stays with its item.
  const at = Math.min(lineEnd(text, comma ?? last.end), parent.end - 1);
  if (comma !== undefined) return splice(text, [at, at], `\n${indent}${entry(indent)},`);
  return splice(splice(text, [at, at], `\n${indent}${entry(indent)}`), [last.end, last.end], ",");
}

export function removeFlow(text: string, { parent, item }: Spot): string {
  const comma = commaAfter(text, item.value);
  const previous = parent.items[parent.items.indexOf(item) - 1];
  const spare = comma === undefined && previous ? commaAfter(text, previous.value) : undefined;
  let next = comma === undefined ? text : splice(text, [comma, comma + 1], "");
  const rest = next.slice(item.value.end, lineEnd(next, item.value.end));
  if (startsLine(next, item.start) && /^\s*((\/\/|#).*)?$/.test(rest)) {
    next = withoutLines(next, [item.start, item.value.end]);
  } else if (spare !== undefined && /^, *$/.test(text.slice(spare, item.start))) {
    return splice(next, [spare, item.value.end], "");
  } else {
    const gap = comma === undefined ? 0 : /^ *(?![ #])|/.exec(rest)![0].length;
    next = splice(next, [item.start, item.value.end + gap], "");
  }
  return spare === undefined ? next : splice(next, [spare, spare + 1], "");
}
