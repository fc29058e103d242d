import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { isMap, isMarked, type Value } from "../values.ts";
import { appendFlow, removeFlow } from "./flow.ts";
import { indentAt, lineOf, type Part, splice, startsLine, type Syntax } from "./syntax.ts";

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** JSON, with the comments and trailing commas that many programs allow in their settings. */
export const jsonSyntax: Syntax = {
  parse(text): Part | undefined {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) throw new Error(`${lineOf(text, errors[0].offset)} is not valid JSON`);
    return root && partOf(root, text);
  },

  write: (value) => `${render(value, "", "  ")}\n`,

  replace(text, { item: { start, value: old } }, value): string {
    const indent = startsLine(text, start) ? indentAt(text, start) : undefined;
    return splice(text, [old.start, old.end], render(value, indent, stepOf(text)));
  },

  append(text, parent, { key, value }): string {
    const step = stepOf(text);
    const entry = (indent: string | undefined): string =>
      (key === undefined ? "" : `${JSON.stringify(key)}: `) + render(value, indent, step);
    if (parent.items.length > 0) return appendFlow(text, parent, entry);
    const outer = indentAt(text, parent.start);
    const at = text.slice(0, parent.end - 1).trimEnd().length;
    return splice(text, [at, parent.end - 1], `\n${outer + step}${entry(outer + step)}\n${outer}`);
  },

  remove: removeFlow,
};

function partOf({ type, offset, length, value, children = [] }: Node, text: string): Part {
  const span = { start: offset, end: offset + length, flow: true };
  if (type !== "object" && type !== "array") {
    // A number is compared as it is written, since a long one does not fit a double.
    const meaning = type === "number" ? text.slice(span.start, span.end) : JSON.stringify(value);
    return { kind: "scalar", ...span, items: [], meaning };
  }
  const items = children.map((child, index) => {
    const [key, own] = type === "object" ? child.children! : [undefined, child];
    return { key: String(key?.value ?? index), start: child.offset, value: partOf(own!, text) };
  });
  return { kind: type === "object" ? "map" : "list", ...span, items };
}

/** One level of the file's indentation. */
function stepOf(text: string): string {
  return /^[ \t]+(?=["{[\d])/m.exec(text)?.[0] ?? "  ";
}

/** On one line, when there is no `indent`. */
function render(value: Value, indent: string | undefined, step: string): string {
  if (isMarked(value)) {
    if (value["!"] === "raw") return JSON.stringify(value.text);
    if (typeof value.value === "boolean") return String(value.value);
    return NUMBER.test(value.text) ? value.text : JSON.stringify(value.text);
  }
  if (!isMap(value) && !Array.isArray(value)) return JSON.stringify(value);
  const inner = indent === undefined ? undefined : indent + step;
  const [open, close] = isMap(value) ? "{}" : "[]";
  const entries = Object.entries(value).map(([key, item]) =>
    (isMap(value) ? `${JSON.stringify(key)}: ` : "") + render(item, inner, step)
  );
  if (inner === undefined || entries.length === 0) return open + entries.join(", ") + close;
  return `${open}\n${inner}${entries.join(`,\n${inner}`)}\n${indent}${close}`;
}
