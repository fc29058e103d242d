import assert from "node:assert/strict";
import { Workbench } from "../../tests/support/local_run.ts";

const absent = (path) => ({ name: "old", type: "directory", path, state: "absent" });

Deno.test("absent refuses every path that has lost a name in rendering", async () => {
  using bench = new Workbench();
  bench.write({ "host/keep/mine": "", "host/keep/gone/x": "" });
  const vars = { slash: "/", dot: ".", name: "gone" };
  for (
    const tail of [
      "/{% if vars.nope %}x{% endif %}",
      "{% if vars.nope %}/x{% endif %}",
      "/{{ vars.slash }}",
      "/{{ vars.dot }}",
      "/{{ vars.dot }}/",
    ]
  ) {
    assert.match(
      (await bench.one(absent(`$HOST/keep${tail}`), { vars })).error,
      /came out empty/,
      tail,
    );
  }
  assert.equal(
    (await bench.one(absent("$HOST/keep/{{ vars.name }}/"), { vars })).action,
    "removed",
  );
  assert.equal(bench.read("host/keep/mine"), "");
});

Deno.test("a path inside one that is removed is refused, in validation or on the host", async () => {
  using bench = new Workbench();
  const inside = (path) => ({ name: "new", type: "file", path });
  const message = /app\/old removes .*\/h, and app\/new makes .*\/h\/a\/b inside it/;
  await assert.rejects(bench.run([inside("$HOST/h/a/b"), absent("$HOST/h")]), message);
  const [, second] = await bench.run([absent("$HOST/{{ hostname }}"), inside("$HOST/h/a/b")]);
  assert.match(second.error, message);
  assert.equal(
    await bench.actions([absent("$HOST/h"), inside("$HOST/h2")]),
    "old:noop new:created",
  );
});
