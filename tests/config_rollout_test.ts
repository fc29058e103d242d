import {
  assert,
  auditTypes,
  exits,
  motd,
  Process,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";

/** Sets `motd`, and then runs a command that can fail, or wait for the test. */
function release(content, command = "true") {
  return treeOf([
    { name: "motd", type: "file", path: "$HOST/motd", content },
    { name: "check", type: "exec", command, unless: "false" },
  ]);
}

/** Each host waits for its file `go`, so that the test decides when a wave ends. */
const GATE = "until [ -e $HOST/go ]; do sleep 0.05; done";

const publish = (fleet, files, ...args) =>
  fleet.server.cli(["config", "publish", fleet.writeTree(files, "tree"), ...args]);
const motds = (fleet, hosts) => hosts.map((host) => fleet.read(host, "motd")).join(" ");
const untilState = (fleet, state) =>
  until(`the rollout is ${state}`, async () => (await fleet.api.getRollout()).state === state);

Deno.test("a broken canary is rolled back, and leaves every other host untouched", async () => {
  const hosts = ["a", "b", "c"];
  await using fleet = await startFleet({ envoys: hosts, tree: motd("old") });
  const others = async () => [await fleet.runs("b"), await fleet.runs("c")];
  const before = await others();
  const broken = { ...release("new", "exit 3"), "files/also": "changed" };
  await exits(
    publish(fleet, broken, "--canary", "10%"),
    1,
    /failed +a +app\/check: the command exited with 3\nVersion 3 was rolled back: a did not converge/,
  );
  await fleet.untilCurrent();
  assert.equal(motds(fleet, hosts), "old old old");
  assert.deepEqual(await others(), before);
  assert.equal(fleet.envoy("b").process.stderr.match(/took up a policy/g).length, 1);
  assert.match(fleet.server.read("live/configcrates/app.yaml"), /old/);
  const [{ event_type, summary }] = (await fleet.api.listAudit()).events;
  assert.deepEqual([event_type, /because a did not/.test(summary)], ["config.rollback", true]);

  for (
    const [canary, message] of [["0", /"canary" must be/], ["150%", /"canary" must be/], [
      "nobody",
      /"canary" matches no/,
    ]]
  ) {
    await assert.rejects(fleet.publish(motd("x"), { canary }), { status: 400, message });
  }
  // The mended tree needs no --force, although it brings back a file that was rolled back.
  const mended = { ...broken, ...release("new") };
  const { stdout } = await exits(publish(fleet, mended, "--canary", "c", "--json"), 0);
  const { version, rollout } = JSON.parse(stdout);
  assert.deepEqual([version, rollout.state, rollout.envoys.converged], [5, "complete", 3]);
  assert.equal(motds(fleet, hosts), "new new new");
  assert.equal((await fleet.api.getRollout({ version: 3 })).state, "rolled_back");
  await exits(
    publish(fleet, release("new", "test {{ hostname }} != b"), "--wait"),
    1,
    /2 of 3 converged, 1 failed/,
  );
});

Deno.test("waves go one at a time, through restarts of the server, and pass over an absent host", async () => {
  const hosts = ["a", "b", "c", "d", "off"];
  await using fleet = await startFleet({ envoys: hosts, tree: motd("old") });
  const go = (...names) =>
    names.forEach((name) => fleet.scratch.write({ [`hosts/${name}/go`]: "" }));
  await fleet.api.setMaintenance({ id: "off", until: "2100-01-01T00:00:00Z" });
  const tree = fleet.writeTree(release("new", GATE));
  await using cli = new Process(
    [...fleet.executables.muster, "config", "publish", tree, "--canary", "1", "--batch", "2"],
    { cwd: fleet.server.folder },
  );
  await until("the CLI follows it", () => cli.stdout.includes("Canaries: a\n"));
  await fleet.untilFile("a", "motd", "new");
  await assert.rejects(fleet.publish(motd("other")), {
    status: 409,
    message: /still being staged/,
  });
  await assert.rejects(fleet.api.reloadConfig(), { status: 409 });
  await fleet.server.killAndRestart();
  await until(
    "all are back",
    async () => (await fleet.api.listEnvoys()).envoys.every((e) => e.connected),
  );
  await exits((await fleet.enroll("late")).cli(["once"]), 0);
  assert.equal(motds(fleet, [...hosts, "late"]), "new old old old old old");

  go("a");
  await fleet.untilFile("c", "motd", "new");
  await fleet.untilFile("b", "motd", "new");
  await fleet.server.stop("SIGKILL");
  go("b");
  await fleet.server.start();
  await until("b is heard", async () => (await fleet.api.getRollout()).envoys.converged === 2);
  assert.equal(fleet.read("d", "motd"), "old");
  go("c", "d", "off");
  await exits(cli.finished, 0, /Version 3: 4 of 5 converged, 1 away/);
  assert.equal(motds(fleet, hosts), "new new new new old");
  await fleet.api.clearMaintenance({ id: "off" });
  await fleet.untilFile("off", "motd", "new");
});

Deno.test("a staged publish ends when a later wave fails, time is up, or an operator says", async () => {
  const hosts = ["a", "b", "c"];
  await using fleet = await startFleet({ envoys: hosts, tree: motd("old") });
  const ended = async (state, contents) => {
    await untilState(fleet, state);
    await fleet.untilCurrent();
    assert.equal(motds(fleet, hosts), contents);
    return (await fleet.api.getRollout()).reason;
  };
  await fleet.publish(release("new", "test {{ hostname }} != b"), { batch: "1" });
  assert.equal(await ended("rolled_back", "old old old"), "b did not converge");
  assert.equal((await fleet.runs("c")).length, 1);

  const a = fleet.envoy("a").process;
  a.signal("SIGSTOP");
  await fleet.publish(motd("new"), { canary: "a", timeout: "1s" });
  await untilState(fleet, "rolled_back");
  assert.equal((await fleet.api.getRollout()).reason, "a did not report within 1s");
  await fleet.publish(motd("newer"), { canary: "a" });
  await exits(fleet.server.cli(["config", "rollback"]), 0);
  assert.match((await fleet.api.getRollout()).reason, /local-admin made version 8, by a rollback/);
  await fleet.publish(motd("promoted"), { canary: "a" });
  await exits(fleet.server.cli(["config", "promote"]), 0, /all 3 envoys/);
  a.signal("SIGCONT");
  await ended("complete", "promoted promoted promoted");
  assert.equal((await auditTypes(fleet.server)).at(-1), "config.promote");
  await assert.rejects(fleet.api.promoteRollout(), { status: 409 });

  a.signal("SIGSTOP");
  await fleet.publish(motd("untried"), { canary: "a" });
  await fleet.api.revokeEnvoy({ id: "a" });
  assert.equal(
    await ended("rolled_back", "promoted promoted promoted"),
    "every canary was revoked",
  );
  a.signal("SIGCONT");
});

Deno.test("a publish that takes the fleet below the threshold is rolled back, within its window", async () => {
  const hosts = ["a", "b", "c"];
  const settings = (rollback_window) => ({
    publish: { compliance_threshold: 60, rollback_window },
  });
  await using fleet = await startFleet({
    envoys: hosts,
    tree: motd("old"),
    settings: settings("1h"),
  });
  const sicken = async (host) => {
    fleet.scratch.write({ [`hosts/${host}/sick`]: "" });
    await fleet.api.updateEnvoy({ id: host });
    await fleet.untilRun(host, ({ status }) => status === "degraded");
  };
  const fragile = release("new", "test ! -e $HOST/sick");
  await exits(publish(fleet, fragile, "--wait"), 0, /rollback window ends in/);
  await sicken("a");
  await fleet.api.reloadConfig();
  await fleet.server.killAndRestart();
  assert.equal((await fleet.api.getRollout()).state, "watching", "two of three are enough");
  await sicken("b");
  await untilState(fleet, "rolled_back");
  assert.match((await fleet.api.getRollout()).reason, /a, b did not converge, which left 33%/);
  await fleet.untilCurrent();
  assert.equal(motds(fleet, hosts), "old old old");

  fleet.server.configure(settings("1s"));
  await fleet.server.killAndRestart();
  await fleet.publish(release("newer", "test ! -e $HOST/worse"));
  await untilState(fleet, "complete");
  await fleet.untilCurrent();
  for (const host of hosts) fleet.scratch.write({ [`hosts/${host}/worse`]: "" });
  await fleet.api.updateAllEnvoys();
  await until("all fail", async () => (await fleet.api.getRollout()).envoys.failed === 3);
  assert.equal((await fleet.api.getRollout()).state, "complete");
});
