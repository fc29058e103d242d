import { Workbench } from "../../../tests/support/local_run.ts";
import { assert, defaultExecutables, exits, run } from "../../../tests/support/mod.ts";
import { resultsById, sameCondition } from "./report.ts";

const ok = (name, more) => ({ name, type: "exec", command: "true", ...more });
const bad = (name, more) => ok(name, { command: "false", ...more });
const handler = (name, more) => ok(name, { on_notify: "run", ...more });
const file = (name, more) => ({ name, type: "file", path: `$HOST/${name}`, content: "x", ...more });

Deno.test("resources run in written order, except to wait for what they need", async () => {
  using bench = new Workbench();
  assert.equal(
    await bench.actions({
      one: [ok("a", { depends_on: "two/d" }), ok("b")],
      two: [ok("c"), ok("d"), ok("e")],
    }),
    "b:updated c:updated d:updated a:updated e:updated",
  );
});

Deno.test("a notified resource runs once, after all its notifiers, and only if one changed", async () => {
  using bench = new Workbench();
  const crate = [handler("h"), file("a", { notify: "h" }), file("b", { notify: ["h"] })];
  assert.equal(await bench.actions(crate, { dryRun: true }), "a:created b:created h:updated");
  assert.equal(await bench.actions(crate), "a:created b:created h:updated");
  assert.equal(await bench.actions(crate), "a:noop b:noop h:noop");
});

Deno.test("a failure skips the rest of its configcrate and its dependents, and others go on", async () => {
  using bench = new Workbench();
  assert.equal(
    await bench.actions({
      one: [bad("a", { continue_on_error: true }), ok("b", { depends_on: "a" }), bad("c"), ok("d")],
      two: [
        ok("e", { depends_on: "one/d" }),
        ok("f", { depends_on: "e" }),
        ok("g", { depends_on: "one/b" }),
      ],
    }),
    "a:failed b:updated c:failed d:skipped e:skipped f:skipped g:updated",
  );
});

Deno.test("a notification is held through a failure, and delivered once it is mended", async () => {
  using bench = new Workbench();
  const crates = (check) => ({
    one: [file("a", { notify: ["near", "two/far"] }), check, handler("near")],
    two: [handler("far")],
  });
  assert.equal(await bench.actions(crates(bad("b"))), "a:created b:failed near:skipped far:noop");
  assert.equal(await bench.actions(crates(ok("b"))), "a:noop b:updated near:updated far:updated");
  assert.equal(await bench.actions(crates(ok("b"))), "a:noop b:updated near:noop far:noop");
});

Deno.test("a handler that fails is tried again, and a notifier that fails owes nothing", async () => {
  using bench = new Workbench();
  assert.equal(
    await bench.actions([file("a", { notify: "h" }), handler("h", { command: "false" })]),
    "a:created h:failed",
  );
  assert.equal(await bench.actions([file("a", { notify: "h" }), handler("h")]), "a:noop h:updated");
  assert.equal(
    await bench.actions([bad("a", { notify: "h", continue_on_error: true }), handler("h")]),
    "a:failed h:noop",
  );
});

Deno.test("of two resources whose rendered paths collide, the second fails", async () => {
  using bench = new Workbench();
  const [, second] = await bench.run([
    file("h"),
    file("b", { path: "$HOST/{{ hostname }}", content: "y" }),
  ]);
  assert.match(second.error, /app\/h already claims/);
  assert.equal(bench.read("host/h"), "x");
});

Deno.test("apply converges from files with no server, and exits 1 on a failure", async () => {
  using bench = new Workbench();
  bench.write({
    "configcrates/deep/a.yaml": `resources: [{ name: f, type: file, path: ${
      bench.at("f")
    }, template: t }]`,
    "configcrates/b.yaml": 'resources: [{ name: g, type: file, path: "/{{ vars.nope }}" }]',
    "templates/t": "{{ 1 | plus: 1 }}\n",
  });
  const apply = (...args) =>
    run([...defaultExecutables().envoy, "apply", "configcrates/deep/a.yaml", ...args], {
      cwd: bench.root,
    });
  await exits(apply("--dry-run"), 0, /\+2\nDry run, nothing was changed: 1 would change/);
  assert.equal(bench.read("host/f"), undefined);
  const { status, resources } = JSON.parse(
    (await exits(apply("configcrates/b.yaml", "--json"), 1)).stdout,
  );
  assert.deepEqual([status, resources[1].error, bench.read("host/f")], [
    "degraded",
    '"path": vars.nope is not defined',
    "2\n",
  ]);
});

Deno.test("a sensitive resource's error quotes nothing that its program printed", async () => {
  using bench = new Workbench();
  const checkout = { type: "git", path: "$HOST/checkout", repo: bench.path("hunter2") };
  assert.match((await bench.one(checkout)).error, /git exited with \d+: [^*]/);
  const { error, output } = await bench.one({ ...checkout, sensitive: true });
  assert.deepEqual([/: \*{8}$/.test(error), output], [true, undefined]);
});

Deno.test("an idle resource is never reported as one that was found in order", async () => {
  using bench = new Workbench();
  const crate = [file("a"), file("b", { when: "1 == 2" })];
  const first = { resources: await bench.run(crate) };
  const repaired = await bench.run(crate, { repair: new Set(), previous: resultsById(first) });
  assert.deepEqual(repaired.map(({ summary }) => summary), [undefined, '"when" is false']);
  assert.ok(sameCondition(first, { resources: repaired }));
  assert.ok(!sameCondition(first, { resources: await bench.run([file("a"), file("b")]) }));
});
