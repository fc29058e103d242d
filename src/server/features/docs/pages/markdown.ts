import MarkdownIt from "markdown-it";
import { decodeText } from "../../../../lib/text.ts";

/** A page as HTML. Its first heading, if that is how it starts, is taken out as its title. */
export function renderMarkdown(bytes: Uint8Array): { title: string | undefined; html: string } {
  // HTML in a page stays text, and the library refuses links that would run a script.
  const markdown = new MarkdownIt({ html: false, linkify: true });
  const tokens = markdown.parse(withoutFrontMatter(decodeText(bytes)), {});
  const plain = (at: number): string =>
    (tokens[at]?.children ?? []).map(({ content }) => content).join("");
  const title = tokens[0]?.tag === "h1" ? plain(1) : undefined;
  if (title !== undefined) tokens.splice(0, 3);
  // The shell's own ids must stay its own.
  const uses = new Map([["", 1], ["main", 1], ["offline", 1]]);
  for (const [at, token] of tokens.entries()) {
    if (token.type === "heading_open") {
      const slug = plain(at + 1).toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(
        " ",
        "-",
      );
      const earlier = uses.get(slug) ?? 0;
      uses.set(slug, earlier + 1);
      token.attrSet("id", earlier > 0 ? `${slug}-${earlier}` : slug);
    }
    if (token.type === "table_open") token.attrSet("tabindex", "0");
    // The content security policy allows no style attribute.
    const side = /text-align:(\w+)/.exec(String(token.attrGet("style")))?.[1];
    if (side) token.attrs = [["class", side]];
  }
  return {
    title: title || undefined,
    html: markdown.renderer.render(tokens, markdown.options, {}),
  };
}

/** Front matter starts with a key, and has only keys, what they nest, comments and blank lines. */
function withoutFrontMatter(text: string): string {
  const lines = text.split("\n");
  const end = lines.findIndex((line, at) => at > 0 && line.trimEnd() === "---");
  if (lines[0]!.trimEnd() !== "---" || end < 0) return text;
  const said = lines.slice(1, end).filter((line) => !/^(#|\s*$)/.test(line));
  const isKey = (line: string): boolean => /^[\w-]+:/.test(line);
  const isYaml = isKey(said[0] ?? "") && said.every((line) => isKey(line) || /^[ -]/.test(line));
  return isYaml ? lines.slice(end + 1).join("\n") : text;
}
