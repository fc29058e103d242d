/** Our own parsers, given what they usually read after it has been mangled. */
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { parse } from "yaml";
import { ROOT } from "../scripts/paths.ts";
import { readControl } from "../src/contract/scrier.ts";
import { readFrame } from "../src/contract/scrier_tunnel.ts";
import * as scanners from "../src/envoy/scans/parsers.ts";
import { parseAddress } from "../src/lib/address.ts";
import { parseBytes } from "../src/lib/bytes.ts";
import { editDocument } from "../src/lib/document/editor.ts";
import { jsonSyntax } from "../src/lib/document/json.ts";
import { yamlSyntax } from "../src/lib/document/yaml.ts";
import { parseDuration } from "../src/lib/duration.ts";
import { parseFingerprint } from "../src/lib/fingerprint.ts";
import { parseYaml } from "../src/lib/yaml.ts";
import { holds } from "../src/policy/condition/evaluate.ts";
import { parseExpression } from "../src/policy/condition/parse.ts";
import { parseTarget } from "../src/policy/target/parse.ts";
import { selectHosts } from "../src/policy/target/select.ts";
import { envoyGuardrail, serverGuardrail } from "../src/policy/tasks/guardrails.ts";
import { inspectTemplate } from "../src/policy/template/inspect.ts";
import { Renderer } from "../src/policy/template/renderer.ts";
import { packTree, unpackTree } from "../src/policy/tree/archive.ts";
import { readTreeFolder } from "../src/policy/tree/folder.ts";
import { parseManifest } from "../src/server/features/backup/manifest.ts";
import { parseSettings } from "../src/server/platform/settings/load.ts";
import { LAYERED, loadFrom } from "./support/memory_tree.ts";
import { assert, Scratch } from "./support/mod.ts";
import { Dice, ODD_TEXTS } from "./support/odd_values.ts";

const ROUNDS = Number(Deno.env.get("MUSTER_ODD_ROUNDS") ?? 12) * 10;
const SEED = Number(Deno.env.get("MUSTER_ODD_SEED") ?? 1);
const fixture = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const bytes = (text) => Buffer.from(text);
const TEMPLATE =
  "{% for a in vars.list %}{{ a | upcase | default: 'x' }}{% endfor %}{% if b %}-{% endif %}";

/** What each usually reads, and how to call it. */
const READERS = {
  "a duration": ["1h30m", parseDuration],
  "a size": ["1.5 GiB", parseBytes],
  "an address": ["[::1]:8443", parseAddress],
  "a fingerprint": ["AB:".repeat(31) + "AB", parseFingerprint],
  "a target": [
    "web-*,{a,b}-[12],&os.family=debian,!tag:canary",
    (text) =>
      selectHosts(parseTarget(text), [{ hostname: "a".repeat(60), tags: [] }], (all) => all),
  ],
  "a condition": [
    'not (traits.os.name == "x" or vars.n >= 1.5) and vars.a in ["b", 2]',
    (text) => holds(parseExpression(text, ["traits", "vars"]).expression, () => "a"),
  ],
  "a template": [TEMPLATE, (text) => {
    inspectTemplate(text, { command: true });
    new Renderer({ list: ["a"] }, {}).template(text);
  }],
  "a shell command": [
    'f() { sudo -u a rm -rf "$(echo /tmp/`b`)" <<END\nx\nEND\n}; f | tee >/dev/null 2>&1 &',
    (text) => [serverGuardrail(text), envoyGuardrail(text)],
  ],
  "YAML": [LAYERED["hosts/web/envoys.yaml"], (text) => parseYaml("a.yaml", bytes(text))],
  "settings": [
    fixture("server.yaml.example").replace(/^(\s*)# ?(?=\s*\w+:)/gm, "$1"),
    (text) => parseSettings("server.yaml", bytes(text)),
  ],
  "a JSON file to edit": [
    '{ "a": { "b": [1, 2] }, // c\n "d": null }',
    (text) => editDocument(jsonSyntax, text, { path: ["a", "c"], value: 1 }),
  ],
  "a YAML file to edit": [
    "a: &x\n  b: [1, 2] # c\nd: *x\n",
    (text) => editDocument(yamlSyntax, text, { path: ["a", "c"], value: 1 }),
  ],
  "a backup's manifest": [
    '{"format":1,"files":[{"path":"a","size":1}]}',
    (text) => parseManifest(bytes(text)),
  ],
  "a relay's message": [
    '{"type":"resize","cols":80,"rows":24}',
    (text) => [readControl(text), readFrame(bytes(text))],
  ],
  ...Object.fromEntries(
    Object.entries(scanners).map(([name, parse]) => [
      `a scanner's report, by ${name}`,
      [
        fixture("tests/fixtures/scanners/rkhunter-found.txt") +
        fixture("tests/fixtures/scanners/lynis-report.dat").slice(0, 2000),
        parse,
      ],
    ]),
  ),
};

/** A reader may refuse, in words of its own. The runtime's errors are what it did not foresee. */
async function survives(input, read) {
  try {
    await read();
  } catch (error) {
    const unforeseen = [TypeError, RangeError, ReferenceError, SyntaxError, URIError]
      .some((kind) => error instanceof kind) || /call stack|Cannot read prop/.test(error.message);
    assert.ok(!unforeseen, `${JSON.stringify(input.slice(0, 300))} gave ${error.stack}`);
  }
}

for (const [what, [usual, read]] of Object.entries(READERS)) {
  Deno.test(`odd text as ${what} is read or refused`, async () => {
    const dice = new Dice(SEED);
    const mangled = Array.from({ length: ROUNDS }, () => dice.mangle(usual));
    for (const text of [...ODD_TEXTS, ...mangled]) await survives(text, () => read(text));
  });
}

Deno.test("a tree with an odd value or odd text in any file is loaded or refused", async () => {
  const dice = new Dice(SEED);
  const examples = ["shop", "web-and-database", "hardening"].map((name) =>
    Object.fromEntries(
      [...readTreeFolder(`${ROOT}/docs/examples/${name}`).keys()]
        .map((path) => [path, fixture(`docs/examples/${name}/${path}`)]),
    )
  );
  for (let round = 0; round < ROUNDS * 2; round++) {
    const tree = dice.pick([LAYERED, ...examples]);
    const path = dice.pick(Object.keys(tree));
    const asValue = path.endsWith(".yaml") && dice.chance(0.7);
    const odd = asValue ? JSON.stringify(dice.spoil(parse(tree[path]))) : dice.mangle(tree[path]);
    await survives(`${path}: ${odd}`, () => loadFrom({ ...tree, [path]: odd }));
  }
});

Deno.test("a damaged archive of a tree is unpacked inside its folder, or refused", async () => {
  using scratch = new Scratch();
  const dice = new Dice(SEED);
  const whole = await buffer(packTree(readTreeFolder(scratch.write({ "a/b.yaml": "c" }, "tree"))));
  for (let round = 0; round < ROUNDS / 2; round++) {
    const odd = Buffer.from(dice.mangle(whole.toString("latin1")), "latin1");
    const unpack = () => unpackTree(ReadableStream.from([odd]), scratch.path(`out-${round}`));
    await survives(`round ${round}`, unpack);
  }
  assert.deepEqual(readdirSync(scratch.root).filter((name) => !name.startsWith("out-")), ["tree"]);
});
