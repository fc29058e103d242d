import * as fs from "node:fs";
import { assert, auditTypes, exits, startFleet, treeOf } from "./support/mod.ts";

const planOf = (fleet, files, query) =>
  fleet.api.planTree({ upload: fleet.packTree(files), ...query });

/** The name, size, mode and time of everything in a folder. */
function census(folder) {
  return fs.readdirSync(folder, { recursive: true }).sort().map((name) => {
    const { size, mode, mtimeMs } = fs.lstatSync(`${folder}/${name}`);
    return [name, size, mode, mtimeMs];
  });
}

Deno.test("a plan shows just what the publish then does, and changes nothing", async () => {
  const file = (name, more) => ({ name, type: "file", path: `$HOST/${name}`, ...more });
  const reload = {
    name: "reload",
    type: "exec",
    command: "touch $HOST/reloaded",
    on_notify: "run",
  };
  const before = treeOf([
    file("conf", { content: "a\nb\nc\n", notify: ["reload"] }),
    file("steady", { content: "same" }),
    file("doomed"),
    file("forgotten"),
    reload,
  ]);
  const after = treeOf([
    file("conf", { template: "conf", mode: "0600", notify: ["reload"] }),
    file("steady", { content: "same" }),
    file("doomed", { state: "absent" }),
    file("fetched", { source: "new.txt" }),
    reload,
  ], {
    "templates/conf": "a\n{{ hostname }} on {{ traits.os.family }}\nc\n",
    "files/new.txt": "unpublished\n",
  });
  await using fleet = await startFleet({ envoys: ["a", "b"], tree: before });
  for (const host of ["a", "b"]) fs.rmSync(fleet.hostPath(host, "reloaded"));
  const state = async () => [
    census(fleet.scratch.path("hosts")),
    census(fleet.server.path("live")),
    census(fleet.envoy("a").stateDir).filter(([name]) => /^(policy|managed|notif|snap)/.test(name)),
    await fleet.api.configStatus(),
    await fleet.runs("a"),
  ];
  const untouched = await state();
  const plan = await planOf(fleet, after);
  assert.deepEqual(await state(), untouched);
  assert.deepEqual([plan.base_version, plan.affected_envoys, plan.unanswered], [2, 2, []]);
  assert.equal((await auditTypes(fleet.server)).at(-1), "config.plan");

  await fleet.publish(after);
  await fleet.untilCurrent();
  for (const { hostnames: [hostname], changes, orphans } of plan.groups) {
    const done = (await fleet.runs(hostname))[0].resources.filter(({ changed }) => changed);
    assert.deepEqual(
      changes,
      done.map(({ name, type, action, summary, diff }) => (
        { resource: `app/${name}`, type, action, summary, ...diff && { diff } }
      )),
    );
    assert.deepEqual(changes.map(({ action }) => action), [
      "updated",
      "removed",
      "created",
      "updated",
    ]);
    assert.match(changes[0].diff, new RegExp(`-b\n\\+${hostname} on \\w+`));
    assert.match(changes[2].diff, /\+unpublished/);
    assert.deepEqual(orphans.map(({ resource }) => resource), ["app/forgotten"]);
  }
  assert.equal(plan.groups.length, 2);
  await exits(
    fleet.server.cli(["config", "plan", fleet.writeTree(after)]),
    0,
    /no envoy would get/,
  );
});

Deno.test("a plan runs no unpublished command, and says what it cannot tell", async () => {
  const guarded = (name, more) => ({
    name,
    type: "exec",
    command: "true",
    unless: `mkdir -p $HOST && echo ran >> $HOST/${name}`,
    ...more,
  });
  const withVar = (resources, word) => ({
    ...treeOf(resources),
    "hosts/common.yaml": `vars: { word: ${word} }`,
  });
  const viaVar = guarded("var", { unless: "touch $HOST/{{ vars.word }}" });
  await using fleet = await startFleet({
    envoys: ["h"],
    tree: withVar([guarded("old"), guarded("env"), viaVar], "published"),
  });
  await fleet.api.setSecret({ path: "new", value: "not yet given" });
  const { groups: [{ changes }] } = await planOf(
    fleet,
    withVar([
      guarded("old", { command: "touch $HOST/never" }),
      guarded("env", { env: { ENV: "/tmp/other" } }),
      viaVar,
      guarded("new", { notify: ["after"] }),
      { name: "after", type: "exec", command: "touch $HOST/never", on_notify: "run" },
      { name: "later", type: "line", path: "$HOST/made-by-new", line: "x" },
      { name: "fresh", type: "file", path: "$HOST/fresh", content: "secret:new" },
      { name: "there", type: "file", path: "$HOST/published", content: "secret:new" },
      { name: "gone", type: "file", path: "$HOST/{{ traits.os.nope }}" },
    ], "unpublished"),
  );
  assert.deepEqual(changes.map(({ resource, action }) => `${resource} ${action}`), [
    ...["env", "var", "new", "after", "later"].map((name) => `app/${name} unknown`),
    "app/fresh created",
    "app/there unknown",
    "app/gone failed",
  ]);
  assert.deepEqual(fs.readdirSync(fleet.hostPath("h")).sort(), ["env", "old", "published"]);
  assert.deepEqual([fleet.read("h", "old"), fleet.read("h", "env")], ["ran\nran\n", "ran\n"]);
});

Deno.test("a plan groups hosts that would change alike, and names those that did not answer", async () => {
  await using fleet = await startFleet({ envoys: ["a", "b", "frozen", "gone"] });
  const shared = fleet.scratch.path("shared");
  const tree = fleet.writeTree(
    treeOf([{ name: "it", type: "file", path: shared, content: "new \n" }]),
  );
  await fleet.envoy("gone").stop();
  await fleet.untilConnected("gone", false);
  fleet.envoy("frozen").process.signal("SIGSTOP");
  const { stdout } = await exits(fleet.server.cli(["config", "plan", tree, "--timeout", "8"]), 0);
  assert.match(stdout, /a, b {2}\(2 hosts\)\n {2}create {2}app\/it .*\n.*@@.*\n +\+new \n/);
  assert.match(
    stdout,
    /No answer from frozen: did not answer within 8s\nNo answer from gone: is not connected/,
  );
  assert.match(stdout, /2 of 4 affected envoys would change, 2 did not answer/);
  await exits(
    fleet.server.cli(["config", "plan", tree, "--target", "b"]),
    0,
    /1 of 1 affected envoy /,
  );
  assert.ok(!fs.existsSync(shared));
});
