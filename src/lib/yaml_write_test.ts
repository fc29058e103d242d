import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseYaml } from "./yaml.ts";
import { yamlLines } from "./yaml_write.ts";

const read = (text) => parseYaml("x", new TextEncoder().encode(text)).value;
const again = (value) => JSON.stringify(read(yamlLines(value).join("\n")));

Deno.test("what is written reads back the same", () => {
  const typed = read('{ a: 1.10, b: no, c: 0644, d: !raw "{{ x }}", e: "1.10", f: "no", g: [] }');
  assert.equal(again(typed), JSON.stringify(typed));
  const text = fc.oneof(
    fc.string(),
    fc.string({ unit: "binary" }),
    fc.constantFrom("Null", "a #b"),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie("value")),
      fc.dictionary(fc.stringMatching(/^[a-z][a-z :#.-]{0,5}$/), tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, (own) => again({ own }) === JSON.stringify({ own })),
    { seed: 1, numRuns: 300 },
  );
});
