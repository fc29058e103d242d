import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { contentsOf, filesWith } from "./support/folders.ts";
import { assert, auditTypes, exits, finding, startFleet, until } from "./support/mod.ts";
import { carryPuddle, EVERYTHING_ON, MIB, person, untilListening } from "./support/swarm.ts";

Deno.test("longdrawer and lockbox", async (t) => {
  await using fleet = await startFleet({ envoys: ["a", "b"], settings: EVERYTHING_ON });
  const { api, server } = fleet;
  await untilListening(fleet, 2);
  const [a, b] = ["a", "b"].map((hostname) => {
    const own = person(fleet, hostname);
    const at = (path) => `${own.home}/${path}`;
    const read = (path) => fs.readFileSync(at(path), "utf8");
    const write = (path, text) => fs.writeFileSync(at(path), text);
    const has = (path, text) => until(`${path} is on ${hostname}`, () => read(path) === text);
    const unlock = (more = "") => exits(own.withPassphrase(`lockbox unlock${more}`), 0);
    return { ...own, at, read, write, has, unlock };
  });
  const untilMesh = (kind, wanted) =>
    until(`the ${kind} shows it`, async () => (await api[`${kind}Fleet`]()).meshes.find(wanted));
  const untilState = (who, state) =>
    until(`it is ${state}`, async () => (await who.json("longdrawer status")).state === state);
  await exits(a.run("longdrawer status"), 1, /no puddle/);
  await exits(a.withPassphrase("puddle init"), 0);
  await exits(a.run("longdrawer status"), 0, /only copy/);
  await carryPuddle(a, "a", b);

  await t.step("what is saved on one host appears on the other, and in the views", async () => {
    const large = randomBytes(2 * MIB).toString("hex");
    fs.mkdirSync(a.at("longdrawer/deep/er"), { recursive: true });
    a.write("longdrawer/deep/er/large", large);
    a.write("longdrawer/note", "one");
    await b.has("longdrawer/deep/er/large", large);
    await b.has("longdrawer/note", "one");
    b.write("longdrawer/note", "two");
    await a.has("longdrawer/note", "two");
    await exits(a.run("longdrawer trash"), 0, /3 B +note/);
    await exits(a.run("longdrawer restore note"), 0, /note.restored-1/);
    await b.has("longdrawer/note.restored-1", "one");

    await untilMesh(
      "longdrawer",
      ({ in_sync, envoys }) => in_sync && envoys[1]?.file_count === 3,
    );
    const [{ user }] = (await api.longdrawerFleet()).meshes[0].envoys;
    await exits(server.cli(["swarm", "longdrawer", "files", "b", user]), 0, /er\/large +4 MiB/);
    await assert.rejects(api.longdrawerFiles({ id: "b", user: "other" }), { status: 404 });
    assert.ok((await auditTypes(server)).includes("swarm.longdrawer.files_listed"));
  });

  await t.step("a folder that is removed deletes nothing, and is fetched again", async () => {
    fs.renameSync(b.at("longdrawer"), b.at("elsewhere"));
    await untilState(b, "missing");
    await untilMesh("longdrawer", ({ envoys }) => envoys[1]?.state === "missing");
    assert.match((await finding(fleet, "synced folders")).message, /on b \(missing\)/);
    await exits(b.run("longdrawer resume --delete"), 1, /nothing is deleted/);
    await b.says("longdrawer resume --refetch");
    await b.has("longdrawer/deep/er/large", a.read("longdrawer/deep/er/large"));
    assert.deepEqual(contentsOf(b.at("longdrawer")), contentsOf(b.at("elsewhere")));
  });

  await t.step("a locked host syncs a lockbox, and no disk has its names or text", async () => {
    await exits(a.withPassphrase("lockbox unlock", "wrong horse"), 1, /not the puddle's/);
    await a.unlock();
    fs.mkdirSync(a.at("lockbox/SECRET-dir"));
    a.write("lockbox/SECRET-dir/SECRET-name", "SECRET text");
    const { envoys: [{ user }] } = await untilMesh(
      "lockbox",
      ({ in_sync, envoys }) => in_sync && envoys[0].unlocked && envoys[1]?.file_count === 2,
    );
    for (const id of ["a", "b"]) {
      const { files } = await api.lockboxFiles({ id, user });
      assert.deepEqual(files.map(({ id }) => /^[0-9a-f]{40}$/.test(id)), [true, true]);
    }
    await a.says("puddle lock");
    assert.equal(fs.existsSync(a.at("lockbox")), false);
    assert.deepEqual(filesWith(fleet.scratch.root, "SECRET"), []);
    await exits(b.run("lockbox trash"), 1, /is locked/);
    await b.unlock();
    assert.equal(b.read("lockbox/SECRET-dir/SECRET-name"), "SECRET text");
  });

  await t.step("a rekey re-encrypts, and a host is left out until it has the new key", async () => {
    const items = (who) => fs.globSync(who.at(".muster/lockbox/vault/*"));
    const before = items(a);
    await exits(a.withPassphrase("puddle rekey"), 0, /Re-encrypted 2 items/);
    assert.deepEqual(items(a).filter((own) => before.includes(own)), []);
    await untilMesh("lockbox", ({ envoys }) => envoys[1]?.state === "rekey_pending");
    b.write("lockbox/later", "SECRET under the old key");
    await carryPuddle(a, "a", b);
    await a.unlock();
    await a.has("lockbox/later", "SECRET under the old key");
    assert.equal(a.read("lockbox/SECRET-dir/SECRET-name"), "SECRET text");
    await a.unlock(" --for 1ms");
    await until("its time is up", () => !fs.existsSync(a.at("lockbox")));
  });

  await t.step("an envoy's end locks it, and edits made apart are both kept", async () => {
    b.write("lockbox/last", "SECRET last words");
    await fleet.envoy("b").stop("SIGKILL");
    await until("it is locked", () => !fs.existsSync(b.at(".muster/lockbox/open.json")));
    assert.deepEqual(filesWith(fleet.scratch.root, "SECRET"), []);
    a.write("longdrawer/note", "a's");
    b.write("longdrawer/note", "b's");
    fleet.envoy("b").start();
    await untilMesh(
      "longdrawer",
      ({ in_sync, envoys }) => in_sync && envoys[1]?.conflict_count === 1,
    );
    const { conflicts: [copy] } = await b.json("longdrawer status");
    assert.deepEqual([a.read(`longdrawer/${copy}`), a.read("longdrawer/note")].sort(), [
      "a's",
      "b's",
    ]);

    await server.stop();
    await a.unlock();
    await a.has("lockbox/last", "SECRET last words");
    a.write("longdrawer/alone", "with no server");
    await b.has("longdrawer/alone", "with no server");
  });
  // Their keepers write until they have ended, which only this waits for.
  await Promise.all(["a", "b"].map((name) => fleet.envoy(name).stop()));
});
