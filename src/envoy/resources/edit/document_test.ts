import * as fc from "fast-check";
import { parse, stringify } from "yaml";
import { Workbench } from "../../../../tests/support/local_run.ts";
import { assert } from "../../../../tests/support/mod.ts";
import { spelled } from "../../../lib/values.ts";
import { editDocument } from "../../../lib/document/editor.ts";
import { jsonSyntax } from "../../../lib/document/json.ts";
import { yamlSyntax } from "../../../lib/document/yaml.ts";

// A key, its value or `undefined` to remove it, the text before, and the text or refusal after.
const JSON_EDITS = [
  ["a", 2, '{ "z":1e3,\t"a" : 1 /* why */ }', '{ "z":1e3,\t"a" : 2 /* why */ }'],
  [
    "b.c",
    [1],
    '{\r\n\t"a": 1 // one\r\n}',
    '{\r\n\t"a": 1, // one\r\n\t"b": {\r\n\t\t"c": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}',
  ],
  ["b", 1, '{\n    "a": 1,\n}\n', '{\n    "a": 1,\n    "b": 1,\n}\n'],
  ["b", spelled("1.10", 1.1), '{"b": 1.1}', '{"b": 1.10}'],
  ["b", [spelled("0644", 644), spelled("yes", true)], '{"a": 1}', '{"a": 1, "b": ["0644", true]}'],
  ["a", undefined, '{\n  // one\n  "z": 1, // two\n  "a": 1\n}', '{\n  // one\n  "z": 1 // two\n}'],
  ["a", undefined, '{"a": 1, "z": 2}', '{"z": 2}'],
  ["a", undefined, '{"z": 2, "a": 1}', '{"z": 2}'],
  ["a", 1, "// note", '// note\n{\n  "a": 1\n}\n'],
  ["a", 1, '{\n"a": secret}', /line 2 is not valid JSON$/],
  ["a", 1, '{"a": 2, "a": 3}', /twice/],
  ["a.b", 1, '{"a": 2}', /a is not a map/],
  ["a.1", 1, '{"a": [0]}', /a has no item 1/],
  ["a.0", undefined, '{"a": [0]}', /cannot be absent/],
];
const MERGED = "a: &a {d: {h: 1}, x: 1}\nb: &b\n  <<: *a\nc:\n  <<: [*b]\n";
const YAML_EDITS = [
  ["c.d.p", 2, MERGED, /"d" comes from another map/],
  ["c.x", undefined, MERGED, /"x" comes from another map/],
  ["c.x", undefined, `${MERGED}  x: 2\n`, /"x" comes from another map/],
  ["c.x", 2, MERGED, `${MERGED}  x: 2\n`],
  ["c.e.f", 2, MERGED, `${MERGED}  e:\n    f: 2\n`],
  ["b.x", undefined, "a: &a {x: 1}\nb: *a\n", /b is an alias/],
  ["a", "no", "# top\nz:   0644\na: 'x'   # why\n", '# top\nz:   0644\na: "no"   # why\n'],
  ["a", spelled("1.10", 1.1), "a: 1.1", "a: 1.10"],
  [
    "a.c.d",
    1,
    "a:\r\n    b: |\r\n      t\r\n\r\n# z\r\nz: 1\r\n",
    "a:\r\n    b: |\r\n      t\r\n    c:\r\n        d: 1\r\n\r\n# z\r\nz: 1\r\n",
  ],
  ["a", [1, { b: 2, c: 3 }], "a:\n- 1 # one\nz: 1\n", "a:\n- 1 # one\n- b: 2\n  c: 3\nz: 1\n"],
  ["a", { b: 1, d: 4 }, "a:\n  # b\n  b: 1\n  c: 3\n", "a:\n  # b\n  b: 1\n  d: 4\n"],
  ["a.b", 1, "a: # none yet\nz: 1\n", "a: # none yet\n  b: 1\nz: 1\n"],
  ["a.0.b", undefined, "a:\n  - b: 1\n    c: 2\n", "a:\n  - c: 2\n"],
  ["a.b", undefined, "a:\n  b: 1\nz: 1\n", "a: {}\nz: 1\n"],
  ["a.c", 2, "---\na: { b: 1 } # flow\n", "---\na: { b: 1, c: 2 } # flow\n"],
  [
    "b.y",
    2,
    "a: &a {x: 1}\nb:\n  <<: *a\ns: !secret k\n",
    "a: &a {x: 1}\nb:\n  <<: *a\n  y: 2\ns: !secret k\n",
  ],
  ["a", 1, "---\n# empty\n", "---\n# empty\na: 1\n"],
  ["a", undefined, "a: &a 1\nb: *a\n", /no anchor/],
  ["a", 1, "a: 1\n---\nb: 1\n", /several YAML documents/],
  ["a", 1, "a: [\n", /not valid YAML/],
];

Deno.test("an edit changes its own value, and keeps order, indentation and comments", () => {
  for (const [syntax, edits] of [[jsonSyntax, JSON_EDITS], [yamlSyntax, YAML_EDITS]]) {
    for (const [key, value, before, after] of edits) {
      const edit = (text) => editDocument(syntax, text, { path: key.split("."), value });
      if (after instanceof RegExp) assert.throws(() => edit(before), after);
      else assert.deepEqual([edit(before), edit(after)], [after, after]);
    }
  }
});

Deno.test("any value can be set over any other, in any layout", async () => {
  const key = fc.constantFrom("a", "b", "no", "x y", "1");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.string(),
        fc.constantFrom("yes", "a\nb\n", "1.0", null),
        fc.integer(),
        fc.boolean(),
      ),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const layouts = [
    [jsonSyntax, JSON.parse, (data) => JSON.stringify(data)],
    [jsonSyntax, JSON.parse, (data) => JSON.stringify(data, null, "\t")],
    [yamlSyntax, parse, (data) => stringify(data, { indent: 4, indentSeq: false, version: "1.1" })],
    [yamlSyntax, parse, (data) => stringify(data, { collectionStyle: "flow", lineWidth: 20 })],
  ];
  await fc.assert(
    fc.property(value, value, (old, wanted) => {
      for (const [syntax, read, write] of layouts) {
        const edit = (value) =>
          read(
            editDocument(syntax, write({ a: 1, b: old, z: structuredClone(old) }), {
              path: ["b"],
              value,
            }),
          );
        assert.deepEqual(edit(wanted), { a: 1, b: wanted, z: old });
        assert.deepEqual(edit(undefined), { a: 1, z: old });
      }
    }),
    { seed: 4, numRuns: 150 },
  );
});

Deno.test("a file keeps its byte-order mark, and one that cannot be parsed is left alone", async () => {
  using bench = new Workbench();
  bench.write({ "host/good": '\ufeff{"a.b": 1}', "host/bad": "{" });
  const set = (name) =>
    bench.one({ type: "json", path: `$HOST/${name}`, key: ["a.b"], set_null: true });
  await set("good");
  assert.deepEqual(
    Deno.readFileSync(bench.at("good")),
    new TextEncoder().encode('\ufeff{"a.b": null}'),
  );
  assert.match((await set("bad")).error, /bad is left alone: line 1 is not valid JSON/);
  assert.equal(bench.read("host", "bad"), "{");
});
