import assert from "node:assert/strict";
import { renderMarkdown } from "./markdown.ts";

const render = (text) => renderMarkdown(new TextEncoder().encode(text));

Deno.test("front matter is left out, and text between two rules is not", () => {
  assert.deepEqual(render("--- \n# note\nowner: ops\n\ntags:\n  - a\n- b\n---\n# Disk\n"), {
    title: "Disk",
    html: "",
  });
  assert.match(render("---\nNote: this\nis prose\n\n---\n").html, /Note: this\nis prose/);
  // Each line could be a key or an item, and trying every mix of the two would never end.
  assert.match(render(`---\nflags:\n${"--force: yes\n".repeat(200)}`).html, /--force: yes/);
});

Deno.test("headings of the same name can each be linked to", () => {
  const { html } = render("## Steps\n## Steps\n## Main\n## Steps\n");
  const ids = [...html.matchAll(/id="(.*?)"/g)].map(([, id]) => id);
  assert.deepEqual(ids, ["steps", "steps-1", "main-1", "steps-2"]);
});
