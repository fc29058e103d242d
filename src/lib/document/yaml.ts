import { isMap, isMarked, type Value } from "../values.ts";
import { NOT_TEXT, parseYamlParts } from "../yaml_parts.ts";
import { appendFlow, removeFlow } from "./flow.ts";
import {
  type Addition,
  lineEnd,
  lineStart,
  splice,
  startsLine,
  type Syntax,
  withoutLines,
} from "./syntax.ts";

export const yamlSyntax: Syntax = {
  parse: parseYamlParts,

  write: (value) => `${isBlock(value) ? block(value, "", "  ") : inline(value)}\n`,

  replace(text, { parent, item: { start, afterMark, value: old } }, value): string {
    const written = old.flow && old.start < old.end;
    if (written && (parent.flow || !isBlock(value))) {
      return splice(text, [old.start, old.end], inline(value));
    }
    if (parent.flow) return splice(text, [old.start, old.end], ` ${inline(value)}`);
    const layout = { indent: columnOf(text, start), step: stepOf(text) };
    const tail = afterTheMark(value, { ...layout, inList: parent.kind === "list" });
    // A comment on the key's line stays there.
    const comment = old.flow ? text.slice(old.end, lineEnd(text, old.end)) : "";
    const whole = tail.replace(/\n|$/, (ending) => comment + ending);
    return splice(text, [afterMark!, old.end + comment.length], whole);
  },

  append(text, parent, addition): string {
    if (parent.flow) {
      const { key, value } = addition;
      const own = (key === undefined ? "" : `${quoted(key)}: `) + inline(value);
      if (parent.items.length > 0) return appendFlow(text, parent, () => own);
      return splice(text, [parent.start + 1, parent.start + 1], own);
    }
    const indent = columnOf(text, parent.items[0]!.start);
    const at = lineEnd(text, parent.end);
    return splice(text, [at, at], `\n${indent}${entry(addition, indent, stepOf(text))}`);
  },

  remove(text, spot): string {
    const { parent, item } = spot;
    if (parent.flow) return removeFlow(text, spot);
    if (startsLine(text, item.start)) return withoutLines(text, [item.start, item.value.end]);
    // It shares its line with a dash, which the next item takes over.
    return splice(text, [item.start, parent.items[1]!.start], "");
  },
};

function columnOf(text: string, at: number): string {
  return " ".repeat(at - lineStart(text, at));
}

/** One level of the file's indentation. */
function stepOf(text: string): string {
  return /^[^\s#-].*:[ \t]*(?:#.*)?\r?\n( +)[^\s#]/m.exec(text)?.[1] ?? "  ";
}

function isBlock(value: Value): boolean {
  return (isMap(value) || Array.isArray(value)) && Object.keys(value).length > 0;
}

/** The lines of a map or list, of which the first is not indented. */
function block(value: Value, indent: string, step: string): string {
  return Object.entries(value!)
    .map(([key, own]) => entry({ key: isMap(value) ? key : undefined, value: own }, indent, step))
    .join(`\n${indent}`);
}

function entry({ key, value }: Addition, indent: string, step: string): string {
  const inList = key === undefined;
  return (inList ? "-" : `${quoted(key)}:`) + afterTheMark(value, { indent, step, inList });
}

function afterTheMark(
  value: Value,
  { indent, step, inList }: { indent: string; step: string; inList: boolean },
): string {
  if (!isBlock(value)) return ` ${inline(value)}`;
  if (inList) return ` ${block(value, `${indent}  `, step)}`;
  return `\n${indent + step}${block(value, indent + step, step)}`;
}

function inline(value: Value): string {
  if (isMarked(value)) return value["!"] === "raw" ? quoted(value.text) : value.text;
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isMap(value)) return typeof value === "string" ? quoted(value) : String(value);
  const entries = Object.entries(value).map(([key, own]) => `${quoted(key)}: ${inline(own)}`);
  return `{${entries.join(", ")}}`;
}

/** Text, in quotes unless it is safe without them. */
function quoted(text: string): string {
  const bare = /^[\w/]([\w ./@+=-]|:(?=[\w/]))*$/.test(text) && !text.endsWith(" ");
  return bare && !NOT_TEXT.test(text) ? text : JSON.stringify(text);
}
