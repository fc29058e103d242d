import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Scratch } from "../../../scripts/fleet/mod.ts";
import { formatProblem } from "../../lib/problems.ts";
import { missingFeatures } from "../features.ts";
import { orderSteps } from "../order.ts";
import { blockMatcher, resolvePolicy } from "../resolve.ts";
import { mode } from "../resources/attributes.ts";
import { readTreeFolder } from "./folder.ts";
import { loadTree } from "./load.ts";

async function load(files) {
  using scratch = new Scratch();
  return await loadTree(readTreeFolder(scratch.write(files)));
}

async function policyFor(files, hostname) {
  const { tree } = await load(files);
  return resolvePolicy(tree, blockMatcher(tree.blocks)(hostname));
}

function assertLines(problems, patterns) {
  const lines = problems.map(formatProblem);
  assert.equal(lines.length, patterns.length, lines.join("\n"));
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}

Deno.test("every problem in a tree is reported at once, each at its place", async () => {
  const error = await load({
    "configcrate/x.yaml": "",
    "configcrates/a.yaml": `resources:
  - { name: one, type: flie }
  - { name: two, type: file, path: relative, mode: 999, notify: thre }
  - { name: three, type: file, path: /a, content: x, template: site.cnof }
  - { name: three, type: symlink, path: /b }
  - { name: four, type: exec, command: "echo '{{ hostname }}'", creates: "/{{ a | upcas }}" }
  - { name: five, type: file, path: /c, template: site.conf, depends_on: [six, c/x] }
  - { name: six, type: directory, path: /d, depends_on: five }
  - { name: seven, type: directory, path: /e }
var: {}`,
    "configcrates/b.yaml": "resources:\n  - name: x\n    type: file\n    path: {{ vars.path }}/x\n",
    "configcrates/c.yaml":
      "resources: [{ name: x, type: directory, path: /x }]\nvars: { a: 1, a: 2 }",
    "configcrates/d.yaml": "resources: [{ name: x, type: file, path: /e/ }]",
    "configcrates/deep/d.yml": "",
    "hosts/h.yaml":
      "envoys:\n  - match: web-*\n    configcrates: [a, d, nginx]\n  - configcrates: []\n",
    "templates/site.conf": "fine\n{% if x %}",
  }).catch((error) => error);
  assertLines(error.fields.problems, [
    /^configcrate\/x.yaml:1:1: .*Did you mean "configcrates"/,
    /^configcrates\/a.yaml:2:24: unknown resource type "flie". Did you mean "file"/,
    /a.yaml:3:36: "path" must be an absolute path/,
    /a.yaml:3:52: "mode" must be an octal mode/,
    /a.yaml:3:65: unknown resource "thre".*"three"/,
    /a.yaml:4:54: "template" cannot go with "content"/,
    /a.yaml:4:64: there is no "site.cnof" under templates\/. Did you mean "site.conf"/,
    /a.yaml:5:5: "target" is required/,
    /a.yaml:5:13: duplicate resource name "three"/,
    /a.yaml:6:40: .* inside shell quotes/,
    /a.yaml:6:74: unknown filter "upcas". Did you mean "upcase"/,
    /a.yaml:7:5: a cycle.*a\/five → a\/six → a\/five/,
    /a.yaml:10:1: unknown key "var".*"vars"/,
    /b.yaml:4:\d+: a value that starts with \{\{ must be quoted/,
    /c.yaml:2:15: duplicate key "a"/,
    /d.yaml:1:13: d\/x and a\/seven \(configcrates\/a.yaml:9:5\) claim \/e differently/,
    /deep\/d.yml:1:1: duplicate configcrate name "d"/,
    /h.yaml:3:19: a\/five refers to c\/x, but these hosts are not given/,
    /h.yaml:3:26: unknown configcrate "nginx"/,
    /h.yaml:4:5: "match" is required/,
    /^templates\/site.conf:2:1: .*not closed/,
  ]);
});

Deno.test("what is allowed and probably not meant is a warning", async () => {
  const { warnings } = await load({
    "configcrates/a.yaml": `vars: { port: 1 }
resources:
  - { name: a, type: exec, command: "echo {{ vars.prot }} {{ vars.b | default: 1 }} {{ var.port }}" }`,
    "hosts/h.yaml":
      'envoys:\n  - { match: "web-*", configcrates: a }\n  - match: [web-1, "web-eu-*"]\n  - match: "w*"',
  });
  assertLines(warnings, [
    /runs at every converge/,
    /var is not defined.*"vars"/,
    /vars.prot is not defined for .*web-\*.*"port"/,
    /h.yaml:3:5: this block can never match/,
  ]);
});

const CLEAN = {
  "configcrates/a.yaml": `vars:
  base: &base { type: file, mode: 0644 }
resources:
  - <<: *base
    name: café
    path: /a
    content: |
      one
      two
  - { name: b, type: file, path: /b, template: t }
`,
  "hosts/h.yaml": 'envoys:\n  - match: "*"\n    configcrates: [a]\n',
  "templates/t": "é\n",
};

Deno.test("a tree saved on Windows, with litter beside it, gives the same policy", async () => {
  const expected = await policyFor(CLEAN, "h");
  assert.deepEqual(expected.configcrates[0].resources[0].attributes.content, "one\ntwo\n");
  for (
    const encode of [
      (text) => Buffer.from(`\ufeff${text}`),
      (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
      (text) => Buffer.from(text, "latin1"),
    ]
  ) {
    const saved = Object.entries(CLEAN).map((
      [name, text],
    ) => [name.replace(".yaml", ".YML"), encode(text.replaceAll("\n", "\r\n"))]);
    const litter = ["a.yaml~", ".a.yaml.swp", "#a.yaml#", "a.yaml.bak", "._a.yaml", ".git/x.yaml"]
      .map((name) => [`configcrates/${name}`, "["]);
    assert.deepEqual(await policyFor(Object.fromEntries([...saved, ...litter]), "h"), expected);
  }
});

Deno.test("a host gets the first block that matches: files in path order, then written order", async () => {
  const files = {
    "hosts/b.yaml":
      'envoys: [{ match: [web-1, db-1], vars: { n: 3 } }, { match: "*", vars: { n: 4 } }]',
    "hosts/a/z.yaml":
      'envoys: [{ match: WEB-2, vars: { n: 1 } }, { match: "{web,app}-?*", vars: { n: 2 } }]',
  };
  for (
    const [hostname, n] of [["web-2", 1], ["web-1", 2], ["app-1.example.org", 2], ["db-1", 3], [
      "db-2",
      4,
    ]]
  ) {
    assert.equal((await policyFor(files, hostname)).vars.n, n, hostname);
  }
});

Deno.test("a mode is octal however it is typed", async () => {
  for (
    const [typed, value] of [
      ["644", 0o644],
      ["0644", 0o644],
      ['"0644"', 0o644],
      ["0o644", 0o644],
      ["2775", 0o2775],
      ["02775", 0o2775],
      ["000", 0],
    ]
  ) {
    const crate = `resources: [{ name: a, type: file, path: /a, mode: ${typed} }]`;
    const { configcrates } = await policyFor({ ...CLEAN, "configcrates/a.yaml": crate }, "h");
    assert.equal(mode.parse(configcrates[0].resources[0].attributes.mode), value, typed);
  }
});

Deno.test("a policy names the features that it needs", async () => {
  const { requires } = await policyFor(CLEAN, "h");
  assert.ok(requires.includes("file.template"));
  assert.deepEqual(missingFeatures({ requires: [...requires, "file.teleport"] }), [
    "file.teleport",
  ]);
});

Deno.test("a tree past a limit, or with a link out of it, is refused", async () => {
  const bomb = "vars:\n  a0: &a0 [x, x]\n" +
    Array.from({ length: 30 }, (_, n) => `  a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("");
  for (
    const [text, message] of [
      [bomb, /at most 1000 aliases/],
      ["vars: &a { b: *a }", /nested at most 64/],
      [`vars: ${"[".repeat(70)}${"]".repeat(70)}`, /nested at most 64/],
      [`vars: ${"[".repeat(100_000)}`, /nested at most 64|invalid YAML/],
      ["#".repeat(8 * 1024 * 1024 + 1), /at most 8 MiB/],
    ]
  ) await assert.rejects(load({ "configcrates/a.yaml": text }), message);

  using scratch = new Scratch();
  scratch.write({ "tree/files/a": "", "outside": "" });
  Deno.symlinkSync("../../outside", scratch.path("tree/files/b"));
  assert.throws(
    () => readTreeFolder(scratch.path("tree")),
    /files\/b: this link leads out of the tree/,
  );
});

Deno.test("any order respects every dependency, and keeps the rest as written", async () => {
  const graphs = fc.array(fc.array(fc.nat(11), { maxLength: 2 }), { minLength: 12, maxLength: 12 });
  await fc.assert(
    fc.property(graphs, (needs) => {
      const resources = needs.map((own, n) => ({
        name: `${n}`,
        depends_on: own.map((other) => `c/${other}`),
        notify: [],
      }));
      const { steps, cycle } = orderSteps([{ name: "c", resources }]);
      const ids = steps.map(({ id }) => id);
      assert.equal(steps.length === 12, cycle === undefined);
      steps.forEach(({ resource }, at) =>
        assert.ok(resource.depends_on.every((id) => ids.slice(0, at).includes(id)))
      );
      const free = steps.filter(({ resource }) => resource.depends_on.length === 0).map((
        { resource },
      ) => +resource.name);
      assert.deepEqual(free, free.toSorted((a, b) => a - b));
      cycle?.forEach((id, at) =>
        assert.ok(resources[id.slice(2)].depends_on.includes(cycle[(at + 1) % cycle.length]))
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a mangled tree is loaded or refused with problems, and never crashes", async () => {
  const text = CLEAN["configcrates/a.yaml"];
  const pieces = fc.constantFrom(
    "",
    "[",
    "{{",
    "{%",
    "*x",
    "&x ",
    "!y ",
    "\t",
    ": ",
    "- ",
    "\n",
    "null",
    "<<: ",
    '"',
  );
  await fc.assert(
    fc.asyncProperty(fc.nat(text.length), fc.nat(12), pieces, async (at, cut, piece) => {
      const mangled = text.slice(0, at) + piece + text.slice(at + cut);
      await load({ ...CLEAN, "configcrates/a.yaml": mangled }).catch((error) => {
        assert.ok(error.fields?.problems.every(({ line }) => line > 0), error.stack);
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});
