import { Buffer } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { openStore, siteOf } from "../src/server/features/backup/mod.ts";
import { startMinio } from "./support/minio.ts";
import {
  assert,
  auditTypes,
  exits,
  finding,
  lacks,
  motd,
  run,
  Scratch,
  startFleet,
  until,
} from "./support/mod.ts";
import { storeValuables } from "./support/valuables.ts";

/** The ids of the Litestream that a server has started to replicate. */
const litestreamsOf = (server) =>
  readdirSync("/proc").map(Number).filter((pid) => {
    try {
      return Deno.readLinkSync(`/proc/${pid}/cwd`) === server.path(".litestream") &&
        Deno.readTextFileSync(`/proc/${pid}/cmdline`).split("\0")[1] === "replicate";
    } catch {
      return false;
    }
  });

/** Litestream outlives a killed server by a last sync, which writes in the server's folder. */
async function kill(server) {
  await server.stop("SIGKILL");
  await until("Litestream has ended", () => litestreamsOf(server).length === 0);
}

async function destroy({ server }) {
  await kill(server);
  Deno.removeSync(server.folder, { recursive: true });
}

Deno.test("a backup", async (t) => {
  const scratch = new Scratch();
  await using fleet = await startFleet({
    scratch,
    envoys: ["web-1"],
    tree: motd("a"),
    settings: { secrets: { secrets_dir: scratch.path("elsewhere") }, backup: { keep: 1 } },
  });
  const { api, server } = fleet;
  const muster = (...args) => run([...fleet.executables.muster, "backup", ...args]);
  const assertValuables = await storeValuables(server);
  const [file, key] = [scratch.path("backup.tar.gz"), scratch.path("recovery.key")];

  await t.step("is whole although secrets rotate meanwhile, and can be encrypted", async () => {
    const recipient = (await exits(muster("keygen", key), 0)).stdout.trim();
    await api.createSnapshot();
    let done = false;
    const made = api.createSnapshot({ recipient }).finally(() => done = true);
    while (!done) await api.rotateSecrets();
    const { path } = await made;
    assert.deepEqual((await api.backupStatus()).snapshots, [await made]);
    await exits(muster("verify", path), 1, /is encrypted/);
    const copy = scratch.path("copy");
    await exits(muster("restore", path, copy, "--identity", key), 0, /secrets_dir is now moved/);
    const read = run([...fleet.executables.muster, "secrets", "get", "db/password"], { cwd: copy });
    await exits(read, 0, /hunter2/);
    assert.equal(scratch.read("copy/live/hosts/all.yaml"), motd("a")["hosts/all.yaml"]);
    await assert.rejects(api.createSnapshot({ recipient: `age1${"q".repeat(58)}` }), {
      status: 400,
    });
  });

  // Under way when the backup is made: a task and a workflow.
  await fleet.enroll("away");
  const workflow = "{ target: away, steps: [{ name: one, command: 'true', timeout: 900 }] }";
  await fleet.publish({ ...motd("a"), "workflows/w.yaml": workflow });
  const task = await api.dispatchTask({ target: "away", command: "true", timeout: 900 });
  const flow = await api.runWorkflow({ name: "w" });
  await exits(server.cli(["backup", "download", file]), 0, /is not encrypted/);
  const piped = ["sh", "-c", '"$@" backup download - | tar -tz', "-", ...fleet.executables.muster];
  await exits(run(piped, { cwd: server.folder }), 0, /^muster\.db$/m);

  await t.step("that is cut short or altered is refused, with nothing changed", async () => {
    const whole = Deno.readFileSync(file);
    const altered = gunzipSync(whole);
    altered[altered.indexOf("BEGIN PRIVATE KEY") + 30] ^= 1;
    const empty = scratch.write({}, "empty");
    for (
      const [bytes, folder] of [
        [whole.subarray(0, whole.length / 2), scratch.path("new/deep")],
        [whole.subarray(0, -1), empty],
        [gzipSync(altered), empty],
      ]
    ) {
      scratch.write({ bad: bytes });
      await exits(muster("restore", scratch.path("bad"), folder), 1, /cut short, damaged/);
    }
    assert.deepEqual([existsSync(scratch.path("new")), readdirSync(empty)], [false, []]);
    await exits(muster("restore", file, server.folder), 1, /is not empty/);
    scratch.write({}, "empty/.restoring");
    await exits(muster("restore", file, empty), 1, /holds .restoring.*another restore/s);
    await exits(muster("verify", empty), 1, /is a folder.*file:\/\/\//s);
  });

  await t.step("brings a destroyed server back, which resumes nothing", async () => {
    await fleet.publish(motd("later"));
    await fleet.untilFile("web-1", "motd", "later");
    await destroy(fleet);
    Deno.removeSync(scratch.path("elsewhere"), { recursive: true });
    await exits(muster("restore", file, server.folder), 0);
    await server.start();
    await fleet.untilConnected("web-1");
    await assertValuables(server);
    assert.equal((await api.getTask({ id: task.id })).task.status, "cancelled");
    await until(
      "the workflow ends",
      async () => (await api.getWorkflow({ id: flow.id })).status === "aborted",
    );
    assert.ok((await auditTypes(server)).includes("backup.restore"));
  });

  await t.step("sends its older policy only once an admin confirms", async () => {
    await until(
      "the host is seen ahead",
      async () => (await api.configStatus()).envoys.ahead === 1,
    );
    assert.match((await finding(fleet, "config")).message, /later policy.*web-1.*config confirm/);
    assert.equal(fleet.read("web-1", "motd"), "later");
    assert.doesNotMatch(fleet.envoy("web-1").process.stderr, /older than/);
    await exits(server.cli(["config", "confirm", "--yes"]), 0);
    await fleet.untilFile("web-1", "motd", "a");
  });

  await t.step("holds back a secret that has rotated since", async () => {
    await fleet.publish(motd("secret:db/password"));
    await fleet.untilFile("web-1", "motd", "hunter2");
    const { path } = await api.createSnapshot();
    Deno.copyFileSync(path, file);
    await api.setSecret({ path: "db/password", value: "rotated" });
    await fleet.untilFile("web-1", "motd", "rotated");
    await destroy(fleet);
    await exits(muster("restore", file, server.folder), 0);
    await server.start();
    await until(
      "the host is seen ahead",
      async () => (await api.configStatus()).envoys.ahead === 1,
    );
    assert.equal(fleet.read("web-1", "motd"), "rotated");
  });
});

Deno.test("a replica", { ignore: lacks("litestream", "minio") }, async (t) => {
  using outside = new Scratch();
  await using minio = await startMinio(outside);
  const url = "s3://fleet/muster";
  await using fleet = await startFleet({ envoys: ["web-1"], tree: motd("a") });
  const { api, server, scratch } = fleet;
  const key = scratch.path("recovery.key");
  const recovery_recipient = (await exits(server.cli(["backup", "keygen", key]), 0)).stdout.trim();
  const backup = { url, recovery_recipient, ...minio.settings };
  server.configure({ backup });
  await server.killAndRestart();
  await using _last = { [Symbol.asyncDispose]: () => kill(server) };
  const caughtUp = async () => {
    const since = new Date().toISOString();
    await api.analyzeDatabase();
    await until("the replica has everything", async () => {
      const { synced_at, files_synced_at } = (await api.backupStatus()).replica;
      return synced_at > since && files_synced_at > since;
    });
  };
  const restore = (folder, ...args) =>
    run([
      ...fleet.executables.muster,
      ...["backup", "restore", url, folder, "--endpoint", minio.settings.endpoint, ...args],
    ], { env: minio.env });

  await t.step("has stores that behave alike", async () => {
    for (const own of ["s3://fleet/other", `file://${scratch.path("store")}`]) {
      const store = openStore(siteOf({ url: own, region: "us-east-1", ...minio.settings }));
      assert.deepEqual([await store.get("a/1"), await store.list("a")], [undefined, []]);
      for (const name of ["a/2", "a/1", "ab/3"]) await store.put(name, Uint8Array.of(1, 2));
      await store.remove("a/2");
      assert.deepEqual([[...await store.get("a/1")], await store.list("a")], [[1, 2], ["1"]]);
    }
  });

  await t.step("brings a destroyed server back with one command and the key", async () => {
    const large = new Uint8Array(9 * 2 ** 20).fill(7);
    scratch.write({ "server/docs/large.bin": large });
    const assertValuables = await storeValuables(server);
    await fleet.publish(motd("b"));
    await caughtUp();
    assert.equal((await finding(fleet, "backup")).status, "pass");
    await destroy(fleet);

    const other = scratch.path("other.key");
    await exits(run([...fleet.executables.muster, "backup", "keygen", other]), 0);
    await exits(restore(server.folder, "--identity", other), 1, /that key does not open it/);
    await exits(restore(server.folder, "--identity", key), 0);
    await server.start();
    await assertValuables(server);
    assert.equal(Buffer.compare(Deno.readFileSync(server.path("docs/large.bin")), large), 0);
    await fleet.publish(motd("c"));
    await fleet.untilFile("web-1", "motd", "c");
    await caughtUp();
  });

  await t.step("goes on when Litestream has crashed, and gives an earlier state too", async () => {
    const change = async (value) => {
      const began = new Date().toISOString();
      await api.setSecret({ path: "db/password", value });
      await caughtUp();
      return began;
    };
    /** Gives the time of the database, and the secret. */
    const restored = async (name, ...args) => {
      const cwd = scratch.path(name);
      const { stdout } = await exits(restore(cwd, "--identity", key, "--json", ...args), 0);
      const secret = await exits(server.cli(["secrets", "get", "db/password"], { cwd }), 0);
      return [JSON.parse(stdout).as_of, secret.stdout.trim()];
    };
    Deno.kill(litestreamsOf(server)[0], "SIGKILL");
    const [first, at] = [await change("first"), new Date()];
    // S3 gives an object's time in whole seconds.
    await until("a second has passed", () => Date.now() > at.getTime() + 1000);
    const second = await change("second");
    const [earlier, latest] = [await restored("a", "--at", at.toISOString()), await restored("b")];
    assert.deepEqual([earlier[1], latest[1]], ["first", "second"]);
    assert.ok(first <= earlier[0] && earlier[0] < second && second <= latest[0]);
  });

  await t.step("is not written over by another server", async () => {
    await using stranger = await startFleet({ settings: { backup } });
    await until(
      "doctor says so",
      async () => /replica of another server/.test((await finding(stranger, "backup")).message),
    );
  });

  await t.step("that cannot be reached shows in doctor", async () => {
    await minio[Symbol.asyncDispose]();
    await api.setSecret({ path: "db/other", value: "x" });
    await until("doctor fails", async () => (await finding(fleet, "backup")).status === "fail");
    assert.ok((await api.backupStatus()).replica.lag_seconds > 0);
  });
});
