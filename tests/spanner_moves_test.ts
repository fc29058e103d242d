import { cpSync, rmSync } from "node:fs";
import { api } from "../src/contract/api.ts";
import { assert, auditTypes, exits, treeOf, until } from "./support/mod.ts";
import {
  BEHIND_RELAY,
  formSpanner,
  ownersOf,
  startBolts,
  startRelay,
  untilAllHeard,
} from "./support/spanner.ts";

Deno.test("moving envoys between bolts", async (t) => {
  await using started = await startBolts({ a: {}, b: BEHIND_RELAY, c: {} });
  const { a, b, c } = started;
  const bolts = { a, b, c };
  await using relay = await startRelay(b.server);
  await formSpanner(a, b, c);

  const host = a.hostPath("{{ hostname }}");
  const treeSaying = (content) =>
    treeOf([
      { name: "motd", type: "file", path: `${host}/motd`, content },
      { name: "key", type: "file", path: `${host}/key`, content: "secret:app/key" },
      {
        name: "restart",
        type: "exec",
        command: `touch ${host}/restarted`,
        on_notify: "run",
        watch_secret: ["app/key"],
      },
    ]);
  // The later publish, and the more rotations, are at the bolt that is left.
  await b.api.setSecret({ path: "app/key", value: "hunter2" });
  await b.publish(treeSaying("from b"));
  await a.api.setSecret({ path: "app/key", value: "hunter1" });
  await a.publish(treeSaying("from a"));
  await a.api.setSecret({ path: "app/key", value: "hunter2" });
  const [running, away] = [await a.enroll("a-1"), await a.enroll("a-2")];
  for (const envoy of [running, away]) envoy.start();
  await a.untilCurrent();
  const { id } = await a.api.setTags({ id: "a-1", tags: ["blue"] });
  const move = (from_bolt_id, to_bolt_id, through = c) =>
    through.api.reassignEnvoy({ envoy_id: id, from_bolt_id, to_bolt_id });

  await t.step("is refused if the new bolt lacks a secret", async () => {
    await assert.rejects(move("a", "c"), { status: 409, message: /no secret "app\/key"/ });
    await assert.rejects(move("a", "a"), { status: 400 });
    await assert.rejects(move("b", "c"), { status: 404 });
    assert.deepEqual(await ownersOf("a-1", bolts), ["a"]);
  });

  await t.step("takes a running envoy along, with its id and tags", async () => {
    const args = ["spanner", "bolt", "reassign", "a-1", "--from", "a", "--to", "b"];
    await exits(c.server.cli(args), 0, /moved +a-1 +to b/);
    const arrived = await b.untilConnected("a-1");
    assert.deepEqual([arrived.id, arrived.tags], [id, ["blue"]]);
    await a.untilFile("a-1", "motd", "from b");
    await b.untilCurrent();
    assert.equal(a.read("a-1", "restarted"), undefined);
    const task = await b.api.dispatchTask({ target: "tag:blue", command: "echo here" });
    assert.equal((await b.untilTaskEnds(task.id)).targets[0].stdout, "here\n");
    assert.deepEqual(await ownersOf("a-1", bolts), ["b"]);
    await assert.rejects(a.api.getEnvoy({ id }), /was moved to the bolt b/);
    assert.ok((await auditTypes(a.server)).includes("spanner.envoy.leave"));
    assert.ok((await auditTypes(b.server)).includes("spanner.envoy.arrive"));
  });

  await t.step("keeps its name taken, although the pattern is another bolt's", async () => {
    const { token } = await a.api.createEnrollToken();
    await exits(a.newEnvoy("a-1").enroll(a.server, "--token", token), 1, /is taken/);
    await exits(running.enroll(a.server, "--token", token), 0, /Already enrolled/);
  });

  for (const loses of ["request", "answer"]) {
    await t.step(`leaves one owner when the ${loses} is lost, and the old bolt dies`, async () => {
      await move("b", "a");
      await a.untilConnected("a-1");
      Object.assign(relay, { path: api.takeEnvoys.path, loses });
      assert.equal((await move("a", "b", a)).status, "pending");
      await a.server.killAndRestart();
      assert.deepEqual(await ownersOf("a-1", bolts), loses === "answer" ? ["b"] : []);
      const { envoys } = await a.api.spannerEnvoys({ q: "a-1" });
      assert.deepEqual(envoys.map(({ bolt_id }) => bolt_id), ["b"]);
      assert.match((await a.api.spannerStatus()).problems.join(), /1 envoy cannot follow/);
      relay.loses = "";
      await running.killAndRestart();
      await b.untilConnected("a-1");
      await until("a has heard", async () => (await a.api.spannerStatus()).problems.length === 0);
      assert.deepEqual(await ownersOf("a-1", bolts), ["b"]);
    });
  }

  await t.step("is not undone by a bolt that goes back in time", async () => {
    await move("b", "a");
    await a.untilConnected("a-1");
    await a.server.stop();
    const copy = a.scratch.path("copy");
    cpSync(a.server.folder, copy, { recursive: true });
    await a.server.start();
    await move("a", "b");
    await b.untilConnected("a-1");
    await a.server.stop();
    rmSync(a.server.folder, { recursive: true });
    cpSync(copy, a.server.folder, { recursive: true });
    await a.server.start();
    await until("a gives it up", async () => String(await ownersOf("a-1", bolts)) === "b");
  });

  await t.step("removes a bolt only once it is empty", async () => {
    await away.stop();
    const remove = (...args) => c.server.cli(["spanner", "bolt", "remove", "a", "--yes", ...args]);
    await exits(c.server.cli(["spanner", "bolt", "drain", "a"]), 2, /--yes/);
    await exits(c.server.cli(["spanner", "bolt", "drain", "a", "--yes"]), 1, /refused +a-2 +to c/);
    await exits(remove(), 1, /a was not removed, since it still has a-2/);
    const { traits } = await a.api.getTraits({ hostname: "a-2" });
    await exits(remove("--to", "b"), 0, /a-2 +to b +it is away[^]*Removed the bolt a/);
    assert.ok(traits.os);
    assert.deepEqual((await b.api.getTraits({ hostname: "a-2" })).traits, traits);
    await untilAllHeard(b, c);
  });

  await t.step("reaches an envoy that was away for two moves, with its own bolt gone", async () => {
    await a.server.stop();
    await c.api.setSecret({ path: "app/key", value: "hunter2" });
    const { reason } = await b.api.reassignEnvoy({
      envoy_id: "a-2",
      from_bolt_id: "b",
      to_bolt_id: "c",
    });
    assert.match(reason, /no block of the new bolt's tree matches a-2/);
    await c.publish(treeSaying("from c"));
    away.start();
    await a.untilFile("a-2", "motd", "from c");
  });

  await t.step("leaves it enforcing its last policy until the new bolt sends one", async () => {
    await b.api.rotateSecrets({ new_passphrase: "correct horse" });
    await away.stop();
    await c.api.reassignEnvoy({ envoy_id: "a-2", from_bolt_id: "c", to_bolt_id: "b" });
    await b.api.lockSecrets();
    away.start();
    await b.untilConnected("a-2");
    await away.stop();
    a.scratch.write({ "hosts/a-2/motd": "edited" });
    away.start();
    await a.untilFile("a-2", "motd", "from c");
    await b.api.unlockSecrets({ passphrase: "correct horse" });
    await a.untilFile("a-2", "motd", "from b");
  });
});
