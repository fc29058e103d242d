import MarkdownIt from "markdown-it";
import { decodeText } from "../../../../lib/text.ts";

/** HTML in a page stays text, and the library refuses links that would run a script. */
const markdown = new MarkdownIt({ html: false, linkify: true });

/** A page as HTML. Its first heading, if that is how it starts, is taken out as its title. */
export function renderMarkdown(bytes: Uint8Array): { title: string | undefined; html: string } {
  const text = decodeText(bytes).replace(/^---\n(?:[\w-]+:.*\n(?:[ -].*\n)*?)+---\n/, "");
  const tokens = markdown.parse(text, {});
  const plain = (at: number): string =>
    (tokens[at]?.children ?? []).map(({ content }) => content).join("");
  const title = tokens[0]?.tag === "h1" ? plain(1) : undefined;
  if (title !== undefined) tokens.splice(0, 3);
  for (const [at, token] of tokens.entries()) {
    if (token.type === "heading_open") {
      const slug = plain(at + 1).toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(
        " ",
        "-",
      );
      // The shell's own ids must stay its own.
      token.attrSet("id", /^(main|offline)$/.test(slug) ? `${slug}-1` : slug);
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
