import * as fs from "node:fs";
import { Workbench } from "../../../tests/support/local_run.ts";
import { assert, freePort, startFleet, treeOf, until } from "../../../tests/support/mod.ts";

function script(scratch, name, text) {
  scratch.write({ [name]: `#!/bin/sh\n${text}\n` });
  fs.chmodSync(scratch.path(name), 0o755);
  return scratch.path(name);
}

Deno.test("a stream edit that fails, empties a file or never settles leaves it alone", async () => {
  using bench = new Workbench();
  bench.write({ "host/f": "a\n" });
  const edit = (...stream_edit) => bench.one({ type: "file", path: "$HOST/f", stream_edit });
  for (
    const [text, refusal] of [
      ["echo b; exit 3", /exited with 3/],
      ["true", /printed nothing/],
      ["cat; echo more", /again at every run/],
      ["yes", /printed more than 16 MiB/],
    ]
  ) assert.match((await edit(script(bench, "s", text))).error, refusal);
  fs.chmodSync(bench.path("s"), 0o777);
  assert.match((await edit(bench.path("s"))).error, /unprivileged user could change/);
  assert.equal(bench.read("host", "f"), "a\n");

  await edit(script(bench, "one", "tr a b"), script(bench, "two", "tr b c"));
  assert.equal(bench.read("host", "f"), "c\n");
});

Deno.test("an envoy keeps to the server's stream_edit settings", async () => {
  using bench = new Workbench();
  const edit = (name, text) => (
    {
      name,
      type: "file",
      path: `$HOST/f${text.length}`,
      content: "a",
      stream_edit: script(bench, `${name}/s`, text),
      continue_on_error: true,
    }
  );
  const resources = [edit("ok", "tr a b"), edit("ok-not", "cat"), edit("slow", "sleep 600")];
  const stream_edit = {
    allowed_paths: [bench.path("ok"), bench.path("slow")],
    default_timeout: "50ms",
  };
  resources[0].timeout = "5m";
  await using fleet = await startFleet({
    envoys: ["h"],
    settings: { stream_edit },
    tree: treeOf(resources),
  });
  const [ok, outside, slow] = (await fleet.runs("h"))[0].resources;
  assert.deepEqual([ok.error, fleet.read("h", "f6")], [undefined, "b"]);
  assert.match(outside.error, /stream_edit.allowed_paths/);
  assert.match(slow.error, /timed out after 50ms/);

  const off = { facilities: { streamEdit: { enabled: false } } };
  assert.match((await bench.one(resources[0], off)).error, /stream_edit.enabled/);
});

Deno.test("a custom type is held to its protocol", async () => {
  using bench = new Workbench();
  const custom = (text, more) =>
    bench.one({ type: "custom", executable: script(bench, "s", text), ...more });
  await custom(`cat >${bench.path("asked")}; echo '{"changed": false}'`, {
    id: "x",
    state: "absent",
    params: { n: 1 },
  });
  assert.deepEqual(JSON.parse(bench.read("asked")), {
    protocol: 1,
    action: "check",
    state: "absent",
    id: "x",
    params: { n: 1 },
    notified: false,
  });
  assert.match((await custom("echo fine")).error, /must print JSON/);
  assert.match((await custom("echo {}")).error, /"changed" is required/);
  assert.equal((await custom("echo why >&2; exit 2")).output, "why");
  assert.match((await custom(`echo '{"changed": true, "summary": "s"}'`)).error, /still finds: s/);
});

Deno.test("a run waits for a port, and stops at a false assertion", async () => {
  using bench = new Workbench();
  const port = await freePort();
  const wait = { name: "w", type: "wait_for", port, interval: "10ms" };
  assert.equal((await bench.one({ ...wait, gone: true })).action, "noop");
  assert.match((await bench.one({ ...wait, timeout: "30ms" })).error, /gave up waiting for port/);
  const waiting = bench.one(wait, { mayChange: () => bench.write({ begun: "" }) });
  await until("it waits", () => bench.read("begun") === "");
  await using _ = Deno.serve(
    { hostname: "127.0.0.1", port, onListen() {} },
    () => new Response("ready"),
  );
  assert.equal((await waiting).action, "updated");
  const page = { type: "wait_for", url: `http://127.0.0.1:${port}` };
  assert.equal((await bench.one({ ...page, match: "^ready$" })).action, "noop");
  bench.write({ "host/log.1": "ready\n" });
  Deno.symlinkSync("log.1", bench.at("log"));
  const log = { type: "wait_for", path: "$HOST/log", match: "^ready$", timeout: "30ms" };
  assert.equal((await bench.one(log)).action, "noop");

  const claim = (that) =>
    bench.actions([{ name: "a", type: "assert", that }, wait], { vars: { n: 2 } });
  assert.equal(await claim("vars.n > 1"), "a:noop w:noop");
  assert.equal(await claim("vars.n > 2"), "a:failed w:skipped");
  await assert.rejects(claim("vars.n >"), /"that"/);
});
