import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseYaml } from "./yaml.ts";
import { outlineOrdinary } from "./yaml_ordinary.ts";

const SAMPLE = `---
# A comment
vars:
  flow: { a: [1, "b", {}], c: http://x/y, d: 'it''s' } # why
  list:
  - 1.10
  - no
  -   k: ~
      l: [ ]

resources:
  - name: café
    path: /etc/{{ item.name }}#x  # gone
    content: |
      one

        # two
    mode: "06\\n44"
    more: |-
      -x
    last: -1
`;

function* pathsIn(value, path = []) {
  yield* [path, [...path, "none"], [...path, 7]];
  if (typeof value !== "object" || value === null) return;
  for (const [key, own] of Object.entries(value)) {
    yield* pathsIn(own, [...path, Array.isArray(value) ? Number(key) : key]);
  }
}

function reading(text) {
  const { value, problems, placeOf } = parseYaml("f", new TextEncoder().encode(text));
  const places = [...pathsIn(value)].map((path) => [placeOf(path), placeOf(path, "key")]);
  return { value, problems, places };
}

Deno.test("whatever the quick reader takes, the library reads alike, down to each place", async () => {
  assert.ok(outlineOrdinary(SAMPLE), "ordinary YAML is taken");
  const pieces = [
    ..." \n:-#\"'[]{},|>&*!?%@`\\~=<a0\t",
    "",
    "  ",
    ": ",
    "- ",
    "\n  ",
    " #",
    "---",
    "...",
  ];
  const slip = fc.tuple(fc.nat(SAMPLE.length), fc.nat(4), fc.constantFrom(...pieces));
  let taken = 0;
  await fc.assert(
    fc.property(fc.array(slip, { maxLength: 3 }), (slips) => {
      const text = slips.reduce(
        (all, [at, cut, piece]) => all.slice(0, at) + piece + all.slice(at + cut),
        SAMPLE,
      ).replace(/\n?$/, "\n");
      if (!outlineOrdinary(text)) return;
      taken++;
      // The mark that ends a document means nothing, and only the library reads it.
      assert.deepEqual(reading(text), reading(`${text}...\n`));
    }),
    { seed: 4, numRuns: 2000 },
  );
  assert.ok(taken > 300, `${taken} were taken`);
});
