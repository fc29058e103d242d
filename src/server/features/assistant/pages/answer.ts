import MarkdownIt from "markdown-it";
import { printable } from "../../../../lib/text.ts";

/**
 * A host can put words in the model's mouth, and a link or an image could then carry data to
 * another site. So neither is made: an address stays text, as HTML does.
 */
export function renderAnswer(text: string): string {
  const markdown = new MarkdownIt({ html: false, linkify: false })
    .disable(["link", "image", "autolink", "reference"]);
  const tokens = markdown.parse(printable(text), {});
  for (const token of tokens) {
    // It must not pass for the page's own headings, nor bring a style attribute or a class.
    if (token.type.startsWith("heading_")) token.tag = "h3";
    token.attrs = token.attrs?.filter(([name]) => name === "start") ?? null;
    if (token.type === "fence") token.info = "";
    if (token.type === "table_open") token.attrSet("tabindex", "0");
  }
  return markdown.renderer.render(tokens, markdown.options, {});
}
