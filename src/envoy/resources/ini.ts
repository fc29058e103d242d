import { ini } from "../../policy/resources/ini.ts";
import { editFile } from "./edit/edit_file.ts";
import type { TextLines } from "./edit/text_lines.ts";
import { provider } from "./provider.ts";

/** A line that is a section's heading, or a setting in it. */
interface Item {
  at: number;
  /** Its last line, which is a later one if its value is continued. */
  end: number;
  section: string | undefined;
  setting?: { indent: string; key: string; separator: string | undefined; rest: string };
}

/** A backslash that ends a word, as in `C:\temp\`, continues nothing. */
const CONTINUES = /(^|[\s,=])\\$/;
const HEADING = /^\s*\[([^\]]*)\]\s*([#;].*)?$/s;
const NAMES_A_SETTING = /^[\w\s.:/-]+=(?!=)/;

export const iniProvider = provider(ini, {
  watches: ({ path }) => [path],

  check: (attributes, host) =>
    editFile(attributes, host, (lines) => {
      const { section, key, state } = attributes;
      const items = parse(lines.texts);
      const found = items.filter((item) => item.section === section && item.setting?.key === key);
      const continued = found.find(({ at, end }) => end > at || CONTINUES.test(lines.texts[at]!));
      if (continued) throw new Error(`the value on line ${continued.at + 1} spans several lines`);
      if (state === "absent") return lines.remove(found.map(({ at }) => at));

      const value = attributes.value?.trim();
      if (value === undefined) throw new Error('"value" is required');
      const [first, ...repeats] = found;
      if (!first) return add(lines, items, { section, key, value });
      const { indent, separator = "=", rest } = first.setting!;
      const holds = first.setting!.separator !== undefined && rest.startsWith(value) &&
        /^(\s*|\s+[#;].*)$/.test(rest.slice(value.length));
      if (!holds) {
        const comment = value === "" ? "" : trailingComment(rest);
        lines.splice(first.at, 1, [indent + key + separator + value + comment]);
      }
      lines.remove(repeats.map(({ at }) => at));
    }),
});

function parse(texts: readonly string[]): Item[] {
  const items: Item[] = [];
  let section: string | undefined;
  for (const [at, text] of texts.entries()) {
    if (/^\s*[#;]/.test(text)) continue;
    const previous = items.at(-1);
    if (previous && continues(previous, texts, at)) {
      previous.end = at;
      continue;
    }
    if (text.trim() === "") continue;
    if (/^\s*\[/.test(text)) {
      section = HEADING.exec(text)?.[1]?.trim();
      if (section === undefined) throw new Error(`line ${at + 1} is not a section's heading`);
      items.push({ at, end: at, section });
      continue;
    }
    const [name = ""] = text.split("=", 1);
    const [indent, key] = [name.slice(0, name.length - name.trimStart().length), name.trim()];
    if (key === "") throw new Error(`line ${at + 1} has a value and no key`);
    const tail = text.slice(indent.length + key.length);
    const separator = /^\s*=\s*/.exec(tail)?.[0];
    const rest = tail.slice(separator?.length);
    items.push({ at, end: at, section, setting: { indent, key, separator, rest } });
  }
  return items;
}

/** Whether a line is more of a value: after a backslash, or indented under it as Python has it. */
function continues({ setting, end }: Item, texts: readonly string[], at: number): boolean {
  if (setting?.separator === undefined) return false;
  const text = texts[at]!;
  if (CONTINUES.test(texts[end]!)) return true;
  return text.search(/\S/) > setting.indent.length && !NAMES_A_SETTING.test(text) &&
    !HEADING.test(text);
}

/** A new setting goes last in its section, and is spaced like its neighbours. */
function add(
  lines: TextLines,
  items: Item[],
  { section, key, value }: { section: string | undefined; key: string; value: string },
): void {
  const last = items.findLast((item) => item.section === section);
  const model = last?.setting?.separator ? last : items.find((item) => item.setting?.separator);
  const separator = model?.setting?.separator === "=" ? "=" : " = ";
  // Any deeper, and Python would read it as more of the value above.
  const indent = items.find((item) => item.section === section && item.setting)?.setting?.indent;
  const text = `${indent ?? ""}${key}${separator}${value}`.trimEnd();
  const end = lines.texts.length;
  if (last?.setting && CONTINUES.test(lines.texts[last.end]!)) {
    throw new Error(`the value on line ${last.at + 1} is continued past the end of the file`);
  }
  if (last) lines.splice(last.end + 1, 0, [text]);
  else if (section === undefined) lines.splice(items[0]?.at ?? end, 0, [text]);
  else lines.splice(end, 0, [...lines.texts.at(-1)?.trim() ? [""] : [], `[${section}]`, text]);
}

/** The comment after a value, with the space before it. A `#` inside quotes starts none. */
function trailingComment(rest: string): string {
  const masked = rest.replace(/"[^"]*"|'[^']*'/g, (quoted) => "x".repeat(quoted.length));
  const start = masked.search(/\s[#;]/);
  return start < 0 ? "" : rest.slice(masked.slice(0, start).trimEnd().length);
}
