import assert from "node:assert/strict";
import { formatProblem } from "./problems.ts";
import { parseYaml } from "./yaml.ts";

Deno.test("a file that cannot be parsed is explained at the place that is at fault", () => {
  for (
    const [text, message] of [
      ["```yaml\na: 1\n```\n", /^f:1:1: this Markdown fence/],
      ["a:\n  b:\u00a01\n  c: 2\n", /^f:2:5: this is a no-break space/],
      ["a:\n\tb: 1\n", /^f:2:1: .*Tabs are not allowed/],
      ["a: { b: {{ c }} }\n", /^f:1:9: a value that starts with \{\{ must be quoted/],
      ["match: *.example.org\n", /^f:1:8: .*Quote a value that starts with \*/],
      ["a: 1\n---\nb: 2\n", /^f:2:1: a file holds one YAML document/],
    ]
  ) {
    const { value, problems } = parseYaml("f", new TextEncoder().encode(text));
    assert.equal(value, undefined, text);
    assert.match(problems.map(formatProblem).join("\n"), message);
  }
});

Deno.test("an unquoted template is reported, and hides no other problem", () => {
  const text = "a: {{ b }}\nc:\n  - {{ d }}/e\nf: |\n  {{ fine }}\na: 1\n";
  const { value, problems } = parseYaml("f", new TextEncoder().encode(text));
  assert.deepEqual(value, { a: "{{ b }}", c: ["{{ d }}/e"], f: "{{ fine }}\n" });
  assert.deepEqual(problems.map(({ line }) => line).sort(), [1, 3, 6]);
});
