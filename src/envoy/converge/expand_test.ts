import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Workbench } from "../../../tests/support/local_run.ts";
import { assertLines, loadFrom } from "../../../tests/support/memory_tree.ts";

const file = (name, more) => ({ name, type: "file", path: `$HOST/${name}`, ...more });
const handler = (name, more) => ({
  name,
  type: "exec",
  command: "true",
  on_notify: "run",
  ...more,
});

Deno.test("a resource whose condition is false does nothing, and holds nothing up", async () => {
  using bench = new Workbench();
  bench.traits = { family: "debian" };
  const resources = [
    file("a", { path: "$HOST/x", content: "{{ vars.missing }}", when: 'vars.os == "redhat"' }),
    file("b", { path: "$HOST/x", content: "b", when: 'vars.os == "debian"', depends_on: "a" }),
    file("c", { when: "defined(vars.list)", for_each: "vars.list" }),
    file("d", { when: "vars.os" }),
  ];
  const results = await bench.run(resources, { vars: { os: "{{ traits.family }}" } });
  assert.deepEqual(results.map(({ action }) => action), ["noop", "created", "noop", "failed"]);
  assert.equal(results[0].summary, '"when" is false');
  assert.match(results[3].error, /"when": "debian" is not true or false/);
  assert.equal(bench.read("host/x"), "b");
});

Deno.test("a sensitive resource's error does not quote the value at fault", async () => {
  using bench = new Workbench();
  const wrong = { mode: "{{ vars.word | upcase }}", continue_on_error: true };
  const resources = [file("a", wrong), file("b", { ...wrong, sensitive: true })];
  const [plain, sensitive] = await bench.run(resources, { vars: { word: "hush" } });
  assert.equal(plain.error, '"mode" must be an octal mode such as 0644, not "HUSH"');
  assert.equal(sensitive.error, '"mode" must be an octal mode such as 0644');
});

Deno.test("for_each makes an instance of each item, named by its key", async () => {
  using bench = new Workbench();
  bench.traits = { names: ["{{ hostname }}"] };
  const vars = {
    sites: [{ name: "shop", on: true }, { name: "old", on: false }],
    line: "{{ item.name }} on {{ hostname }}",
    ports: { http: 80 },
  };
  const resources = [
    file("site", {
      for_each: "vars.sites",
      when: "item.on",
      path: "$HOST/{{ item.name }}",
      content: "{{ vars.line }}",
    }),
    file("port", {
      for_each: "{{ vars.ports }}",
      path: "$HOST/{{ item.key }}",
      content: "{{ item.value }}",
    }),
    file("trait", { for_each: "traits.names", content: "{{ item }}" }),
    file("plain", { for_each: [{ a: 1 }] }),
    file("none", { for_each: [] }),
  ];
  assert.equal(
    await bench.actions(resources, { vars }),
    "site[shop]:created site[old]:noop port[http]:created trait[{{ hostname }}]:created plain[0]:created none:noop",
  );
  assert.deepEqual(
    ["shop", "old", "http", "trait"].map((name) => bench.read("host", name)),
    ["shop on h", undefined, "80", "{{ hostname }}"],
  );
  assert.doesNotMatch(await bench.actions(resources, { vars }), /created|updated/);
  assert.match(
    (await bench.one(file("it", { for_each: [1, 1] }))).error,
    /two items are called "1"/,
  );
  assert.match((await bench.one(file("it", { for_each: "hostname" }))).error, /a list or a map/);
});

Deno.test("a bare name means every instance, and a key means one", async () => {
  using bench = new Workbench();
  const resources = [
    handler("all", { for_each: ["x", "y"] }),
    handler("one", { for_each: ["/x", "/y"] }),
    file("f", { for_each: [1, 2], path: "$HOST/{{ item }}", notify: ["all", "one[/y]"] }),
    file("last", { depends_on: ["one", "f[3]"] }),
  ];
  assert.equal(
    await bench.actions(resources),
    "f[1]:created f[2]:created all[x]:updated all[y]:updated one[/x]:noop one[/y]:updated last:failed",
  );
});

Deno.test("absent refuses an item in which a substitution came out empty", async () => {
  using bench = new Workbench();
  bench.write({ "data/keep": "" }, "host");
  const resource = { type: "directory", for_each: "vars.old", path: "{{ item }}", state: "absent" };
  const vars = { old: ["$HOST/data/{{ vars.name }}"], name: "" };
  assert.match((await bench.one(resource, { vars })).error, /came out empty/);
  assert.ok(existsSync(bench.at("data/keep")));
});

Deno.test("validation checks conditions and loops, and a policy names them as features", async () => {
  const tree = (resources) => loadFrom({ "configcrates/a.yaml": { resources } });
  const at = (name, more) => file(name, { path: `/${name}`, ...more });
  const error = await tree([
    at("a", { when: "traits.os == debian" }),
    at("b", { when: "item.on", content: "{{ item }}" }),
    at("c", { when: "3", for_each: 3 }),
    at("d", { for_each: "item.all", depends_on: ["a[1]", "c[{{ item }}]"] }),
  ]).catch((error) => error);
  assertLines(error.fields.problems, [
    /unknown name "debian" \(text needs quotes\)/,
    /"b" uses item, which needs a "for_each"/,
    /"when": item needs a "for_each"/,
    /3 is not true or false/,
    /"for_each": it must be a list/,
    /cannot use item/,
    /"a" has no "for_each"/,
    /must be written out/,
  ]);
  const { features } = (await tree([at("a", { when: true, for_each: [] })])).tree.configcrates.get(
    "a",
  );
  assert.ok(features.includes("when") && features.includes("for_each"));
});
