import { existsSync } from "node:fs";
import { applyPatch, parsePatch } from "diff";
import { assert, auditOf, exits, motd, startFleet } from "./support/mod.ts";

const config = (fleet, ...args) => fleet.server.cli(["config", ...args]);

Deno.test("each publish leaves a record whose diff turns the old tree into the new", async () => {
  await using fleet = await startFleet();
  await fleet.publish({ ...motd("x"), "files/a": "one\ntwo\n", "files/gone": "bye\n" });
  const folder = fleet.writeTree({ ...motd("x"), "files/a": "one\n2", "files/bin": "\0" });
  await exits(config(fleet, "publish", folder, "--origin", "ci"), 0);

  const [latest] = (await fleet.api.listPublishes({ limit: 1 })).publishes;
  const { diff_summary, ...rest } = await fleet.api.getPublish({ id: latest.id });
  assert.deepEqual(rest, latest);
  assert.deepEqual(
    [rest.kind, rest.version, rest.origin, rest.changed_files, rest.removed_files],
    ["publish", 3, "ci", ["files/a", "files/bin"], ["files/gone"]],
  );
  assert.equal(applyPatch("one\ntwo\n", parsePatch(diff_summary)[0]), "one\n2");
  await exits(
    config(fleet, "publishes", `${latest.id}`),
    0,
    /b\/files\/bin differ\n.*\/dev\/null\n.*-bye/s,
  );

  const posted = await fleet.api.recordPublish({
    operator: "ann",
    changed_files: ["a"],
    diff_summary: "d",
  });
  assert.deepEqual(await fleet.api.getPublish({ id: posted.id }), posted);
  assert.deepEqual([posted.operator, posted.actor], ["ann", latest.actor]);
  assert.equal((await auditOf(fleet, "config_publish"))[0].operator, latest.actor);
  assert.equal((await fleet.api.configStatus()).version, 3);
  await exits(config(fleet, "publishes"), 0, /record .*\n.*publish +3 .*2 changed, 1 removed/);
  await assert.rejects(fleet.api.getPublish({ id: "nope" }), { status: 404 });
});

Deno.test("a freeze stops publishes, past a restart, and a rollback still reaches the hosts", async () => {
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("good") });
  await exits(config(fleet, "rollback"), 1, /no other tree was published/);
  await fleet.publish(motd("bad"));
  await fleet.untilFile("h", "motd", "bad");
  await assert.rejects(fleet.api.freezeConfig({ freeze_until: "2001-01-01T00:00:00Z" }), /future/);
  await exits(config(fleet, "freeze"), 2, /--for/);
  await exits(config(fleet, "freeze", "--for", "1h"), 0, /frozen until/);
  await fleet.server.killAndRestart();
  await assert.rejects(fleet.publish(motd("new")), { status: 409, message: /frozen/ });
  await exits(config(fleet, "publish", fleet.writeTree(motd("new")), "--force"), 1, /frozen/);

  await fleet.untilConnected("h");
  await exits(
    config(fleet, "rollback", "--wait"),
    0,
    /Restored 2 as version 4[^]*1 of 1 converged/,
  );
  assert.equal(fleet.read("h", "motd"), "good");
  const [undone, undoing] = [
    await fleet.api.getRollout(),
    await fleet.api.getRollout({ version: 4 }),
  ];
  assert.deepEqual([undone.version, undone.state, undoing.state], [3, "rolled_back", "complete"]);
  await exits(fleet.server.cli(["api", "/api/v1/config/rollout?version=4"]), 0, /"version": 4/);
  await exits(
    fleet.server.cli(["api", "/api/v1/config/freeze", "--data", "{}"]),
    1,
    /freeze_until/,
  );
  await exits(fleet.server.cli(["api", "/metrics"]), 0, /^# HELP /m);
  await exits(config(fleet, "rolback"), 2, /no command "rolback". Did you mean "rollback"/);
  assert.match(fleet.server.read("live/configcrates/app.yaml"), /good/);
  const { versions } = await fleet.api.listVersions();
  assert.deepEqual(versions, versions.toSorted().reverse());
  assert.equal((await fleet.api.rollbackConfig({ version: versions[1] })).rolled_back_to, 3);
  await assert.rejects(fleet.api.rollbackConfig({ version: "../2" }), { status: 404 });
  await exits(config(fleet, "versions"), 0, /5 +\d{8}T\d{6}\.\d{3}Z +rollback/);

  await exits(config(fleet, "unfreeze"), 0);
  await fleet.publish(motd("new"));
  for (const [type, times] of [["freeze", 1], ["unfreeze", 1], ["rollback", 2]]) {
    assert.equal((await auditOf(fleet, `config.${type}`)).length, times, type);
  }
});

Deno.test("maintenance.freeze_until freezes until it is lifted, and again when it changes", async () => {
  const until = (year) => ({ maintenance: { freeze_until: `${year}-01-01T01:00:00+01:00` } });
  await using fleet = await startFleet({ settings: until(2998) });
  await assert.rejects(fleet.publish(motd("a")), /frozen until 2998-01-01T00:00:00/);
  await fleet.api.unfreezeConfig();
  await fleet.server.killAndRestart();
  await fleet.publish(motd("a"));
  fleet.server.configure(until(2999));
  await fleet.server.killAndRestart();
  await exits(config(fleet, "status"), 0, /Frozen +until 2999/);
});

Deno.test("a publish that would undo another's, or a rollback, needs a pull or --force", async () => {
  await using fleet = await startFleet();
  const ann = fleet.writeTree({ ...motd("ann"), "files/old/x": "" }, "ann");
  const stale = fleet.writeTree({ ...motd("ann"), "files/old/x": "", "files/own": "" }, "stale");
  const bob = fleet.scratch.path("bob");
  await exits(config(fleet, "publish", ann), 0);
  await exits(config(fleet, "pull", bob), 0, /Pulled version 2 .* 3 files written/);
  Deno.removeSync(`${bob}/files/old`, { recursive: true });
  fleet.writeTree({ ...motd("bob"), "files/old": "now a file" }, "bob");
  await exits(config(fleet, "publish", bob), 0);

  fleet.writeTree({ ...motd("ann again"), ".git/HEAD": "kept" }, "ann");
  const undoesBob = /would undo the publish .*\/bob \(version 3\), in configcrates\/app.yaml/;
  for (const copy of [ann, stale]) await exits(config(fleet, "publish", copy), 1, undoesBob);
  await exits(config(fleet, "pull", ann), 2, /Replace or remove 2 files.*--yes/);
  assert.match(fleet.scratch.read("ann/configcrates/app.yaml"), /ann again/);
  await exits(config(fleet, "pull", ann, "--yes"), 0);
  assert.deepEqual(["files/old", ".git/HEAD"].map((path) => fleet.scratch.read("ann", path)), [
    "now a file",
    "kept",
  ]);
  fleet.writeTree(motd("broken"), "ann");
  await exits(
    config(fleet, "publish", ann, "--expect-version", "2"),
    1,
    /version 3 is being served/,
  );
  await exits(config(fleet, "publish", ann), 0, /version 4/);
  assert.ok(!existsSync(fleet.server.path("live/.muster-version")));

  await fleet.api.rollbackConfig({ version: "3" });
  await exits(config(fleet, "publish", ann), 1, /would undo the rollback/);
  fleet.writeTree(motd("mended"), "ann");
  await exits(config(fleet, "publish", ann), 0, /version 6/);
  await exits(config(fleet, "publish", bob, "--expect-version", "6"), 0);
  await exits(config(fleet, "publish", stale, "--force", "--expect-version", "1"), 0);
  await exits(config(fleet, "pull", ".", "--yes"), 1, /not a stacks tree/);
});
