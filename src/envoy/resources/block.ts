import { block } from "../../policy/resources/block.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { editFile } from "./edit/edit_file.ts";
import type { TextLines } from "./edit/text_lines.ts";
import { type Change, type Host, provider } from "./provider.ts";

export const blockProvider = provider(block, {
  watches: ({ path }) => [path],

  check: checkBlock,
});

export function checkBlock(
  attributes: AttributesOf<typeof block>,
  host: Host,
): Promise<Change | undefined> {
  return editFile(attributes, host, (lines) => {
    const { comment, marker, content, state } = attributes;
    const begin = `${comment} BEGIN muster: ${marker}`;
    const end = `${comment} END muster: ${marker}`;
    const span = findSpan(lines, begin, end);
    if (state === "absent") return span && lines.splice(span.first, span.count, []);

    if (content === undefined) throw new Error('"content" is required');
    const inner = content === "" ? [] : content.replace(/\r?\n$/, "").split(/\r?\n/);
    if (inner.some((text) => [begin, end].includes(text.trim()))) {
      throw new Error("the content holds the block's own marker");
    }
    if (span) lines.splice(span.first + 1, span.count - 2, inner);
    else lines.insert([begin, ...inner, end], attributes);
  });
}

/** Where a block is, with its markers. Guessing at a broken pair could delete others' lines. */
function findSpan(
  lines: TextLines,
  begin: string,
  end: string,
): { first: number; count: number } | undefined {
  const marks = lines.find((text) => text.trim() === begin || text.trim() === end);
  if (marks.length === 0) return undefined;
  if (marks.map((at) => lines.texts[at]!.trim()).join("\n") !== `${begin}\n${end}`) {
    throw new Error(`"${begin}" and "${end}" do not pair up, from line ${marks[0]! + 1}`);
  }
  return { first: marks[0]!, count: marks[1]! - marks[0]! + 1 };
}
