import { sleep } from "../src/lib/timers.ts";
import { assert, auditTypes, exits, motd, startFleet, treeOf, until } from "./support/mod.ts";

/** Neither a check-in nor a whole run is due, so what happens was pushed or watched. */
const QUIET = { checkin: { interval: "1h", converge_interval: "1h" } };

Deno.test("a publish reaches the hosts that it matches, and only those whose policy changed", async () => {
  await using fleet = await startFleet({ envoys: ["web-1", "db-1"], settings: QUIET });
  const binary = new Uint8Array(3_000_000).map((_, index) => index % 251);
  const tree = (port) => ({
    "hosts/a.yaml": `envoys: [{ match: [WEB-*], configcrates: [site], vars: { port: ${port} } }]`,
    "hosts/b.yaml": 'envoys: [{ match: "*" }]',
    "configcrates/web/site.yaml": `vars: { version: 1.10 }
resources:
  - { name: conf, type: file, path: "$HOST/site.conf", template: site.conf }
  - { name: blob, type: file, path: "$HOST/blob", source: bin/blob }`,
    "templates/site.conf":
      "{{ hostname }}:{{ vars.port }} {{ vars.version }} {{ traits.os.platform }}",
    "files/bin/blob": binary,
  });
  await exits(
    fleet.server.cli(["config", "publish", fleet.writeTree(tree(80))]),
    0,
    /version 2. 1 envoy gets/,
  );
  await fleet.untilCurrent();
  assert.equal(fleet.read("web-1", "site.conf"), `web-1:80 1.10 ${Deno.build.os}`);
  assert.deepEqual(Deno.readFileSync(fleet.hostPath("web-1", "blob")), binary);
  assert.deepEqual(Deno.readFileSync(fleet.server.path("live/files/bin/blob")), binary);

  const { changed_files, added_files } = await fleet.publish(tree(81));
  assert.deepEqual(added_files, []);
  assert.deepEqual(changed_files, ["hosts/a.yaml"]);
  await fleet.untilCurrent();
  const [latest] = await fleet.runs("web-1");
  assert.deepEqual(latest.resources.map(({ action }) => action), ["updated", "noop"]);
  assert.match(latest.resources[0].diff, /-web-1:80.*\+web-1:81/s);
  assert.equal((await fleet.runs("db-1")).length, 1);
  assert.equal((await fleet.api.getEnvoyCompliance({ id: "web-1" })).status, "compliant");
  assert.equal(
    (await fleet.api.getTraits({ hostname: "web-1" })).traits.os.platform,
    Deno.build.os,
  );
});

Deno.test("every kind of change by hand is undone, with no run due", async () => {
  const tree = treeOf([
    // First, since damage in the middle of a repair fails it, and what that skips is run by the next.
    { name: "count", type: "exec", command: "mkdir -p $HOST; echo >> $HOST/count" },
    { name: "file", type: "file", path: "$HOST/a/b/file", content: "right", mode: "640" },
    { name: "link", type: "symlink", path: "$HOST/link", target: "a" },
  ]);
  await using fleet = await startFleet({ envoys: ["h"], tree, settings: QUIET });
  const at = (name) => fleet.hostPath("h", name);
  const right = () => {
    try {
      return fleet.read("h", "a/b/file") === "right" &&
        (Deno.lstatSync(at("a/b/file")).mode & 0o777) === 0o640 &&
        Deno.readLinkSync(at("link")) === "a";
    } catch {
      return false;
    }
  };
  const edit = () => Deno.writeTextFileSync(at("a/b/file"), "wrong");
  for (
    const damage of [
      edit,
      () => Deno.chmodSync(at("a/b/file"), 0o777),
      () => Deno.removeSync(at("a/b/file")),
      () => Deno.renameSync(at("a/b/file"), at("a/b/file~")),
      () => Deno.removeSync(at("a/b"), { recursive: true }),
      edit,
      () => Deno.renameSync(at("a"), at("moved")),
      edit,
      () => Deno.removeSync(at("link")),
    ]
  ) {
    damage();
    await until(`${damage} is undone`, right);
  }
  assert.equal(fleet.read("h", "count"), "\n", "a repair runs no unrelated command");
});

Deno.test("drift goes from changed to diverged, and quiet runs are not stored", async () => {
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("right"), settings: QUIET });
  const view = () => fleet.api.getEnvoy({ id: "h" });
  assert.equal((await view()).drift, "none");
  for (const drift of ["changed", "relapsed", "diverged"]) {
    Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "wrong");
    await until(`it has ${drift}`, async () => (await view()).drift === drift);
  }
  await fleet.api.updateEnvoy({ id: "h" });
  await until("the drift is over", async () => (await view()).drift === "none");

  fleet.server.configure({ checkin: { interval: "50ms", converge_interval: "100ms" } });
  await fleet.server.killAndRestart();
  const times = new Set();
  await until(
    "it has run again and again",
    async () => times.add((await view()).lastRunAt).size > 3,
  );
  assert.equal((await fleet.runs("h")).length, 5);
});

Deno.test("an envoy in maintenance checks in and changes nothing", async () => {
  await using fleet = await startFleet({
    envoys: ["h"],
    tree: motd("old"),
    settings: { checkin: { interval: "50ms" } },
  });
  const envoy = fleet.envoy("h");
  await assert.rejects(
    fleet.api.setMaintenance({ id: "h", until: "2001-01-01T00:00:00Z" }),
    /future/,
  );
  await exits(fleet.server.cli(["envoys", "maintenance", "h", "--for", "1h"]), 0);
  await until("it knows", () => envoy.process.stderr.includes("in maintenance"));
  Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "by hand");
  await fleet.publish(motd("new"));
  await fleet.api.updateAllEnvoys();
  await envoy.killAndRestart();
  const seen = new Set();
  await until(
    "it checks in",
    async () => seen.add((await fleet.api.getEnvoy({ id: "h" })).lastSeen).size > 4,
  );
  await exits(envoy.cli(["once"]), 0, /Nothing was changed: the envoy is in maintenance/);
  assert.equal(fleet.read("h", "motd"), "by hand");

  await exits(fleet.server.cli(["envoys", "maintenance", "h", "--clear"]), 0);
  await fleet.untilFile("h", "motd", "new");
  await fleet.api.setMaintenance({ id: "h", until: new Date(Date.now() + 1500).toISOString() });
  await fleet.publish(motd("once it has lapsed"));
  await fleet.untilFile("h", "motd", "once it has lapsed");
});

Deno.test("a pause works with the server away, and is reported when it is back", async () => {
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("right") });
  const envoy = fleet.envoy("h");
  await fleet.server.stop();
  await exits(envoy.cli(["pause", "--for", "2h", "--reason", "debugging \x1b[2J"]), 0);
  Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "by hand");
  await fleet.server.start();
  await until(
    "the server knows",
    async () => (await auditTypes(fleet.server)).includes("envoy.pause"),
  );
  await exits(fleet.server.cli(["envoys", "show", "h"]), 0, /Paused .*debugging \\x1b\[2J/);
  await exits(envoy.cli(["status"]), 0, /paused until/);
  assert.equal(fleet.read("h", "motd"), "by hand");

  await exits(envoy.cli(["resume"]), 0);
  await fleet.untilFile("h", "motd", "right");
  await until("the server knows", async () => !(await fleet.api.getEnvoy({ id: "h" })).pausedUntil);
  await exits(envoy.cli(["once"]), 0, /converged: 0 changed, 1 unchanged/);
  await exits(envoy.cli(["run"]), 1, /another envoy, process \d+/);
});

Deno.test("a cached policy is enforced for bundle_max_age and no longer", async () => {
  const settings = { checkin: { interval: "50ms", bundle_max_age: "200ms" } };
  await using fleet = await startFleet({ envoys: ["h"], tree: motd("right"), settings });
  await fleet.server.stop();
  await sleep(300);
  Deno.writeTextFileSync(fleet.hostPath("h", "motd"), "by hand");
  await until(
    "it says so",
    () => fleet.envoy("h").process.stderr.includes("cached policy has expired"),
  );
  await fleet.envoy("h").stop();
  await exits(fleet.envoy("h").cli(["once"]), 1, /has expired/);
  assert.equal(fleet.read("h", "motd"), "by hand");
  fleet.envoy("h").start();
  await fleet.server.start();
  await fleet.untilFile("h", "motd", "right");
});

Deno.test("the list pages, tags last, and a failing host shows as degraded", async () => {
  const tree = treeOf([
    { name: "good", type: "directory", path: "$HOST/good" },
    { name: "bad", type: "exec", command: "echo why >&2; exit 3", unless: "false" },
  ]);
  await using fleet = await startFleet({ tree });
  for (const name of ["c", "a", "b"]) await fleet.enroll(name);
  await exits(fleet.envoy("a").cli(["once"]), 1, /exited with 3\n +\| why\ndegraded/);
  const { envoys, ...page } = await fleet.api.listEnvoys({ limit: 2 });
  assert.deepEqual(envoys.map(({ hostname, status }) => [hostname, status]), [["a", "degraded"], [
    "b",
    "no data",
  ]]);
  assert.deepEqual(page, { total: 3, offset: 0, limit: 2, hasMore: true, nextOffset: 2 });
  assert.equal((await fleet.api.listEnvoys({ offset: 2 })).hasMore, false);
  for (const [limit, clamped] of [[0, 1], [9999, 5000], [undefined, 500]]) {
    assert.equal((await fleet.api.listEnvoys({ limit })).limit, clamped);
  }

  await exits(fleet.server.cli(["envoys", "tag", "b", "eu", "canary"]), 0);
  await exits(fleet.server.cli(["envoys", "tag", "b", "eu", "--remove"]), 0);
  await fleet.server.killAndRestart();
  assert.deepEqual((await fleet.api.getTags({ id: envoys[1].id })).tags, ["canary"]);
  assert.equal((await fleet.api.getEnvoyCompliance({ id: "a" })).status, "degraded");
});
