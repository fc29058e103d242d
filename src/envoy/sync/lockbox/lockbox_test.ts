import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { Scratch } from "../../../../scripts/fleet/scratch.ts";
import { contentsOf, filesWith, peerOf } from "../../../../tests/support/folders.ts";
import { sha256 } from "../../../lib/digest.ts";
import { stampOf } from "../engine/disk.ts";
import { SyncedFolder } from "../engine/folder.ts";
import { Follower } from "../engine/follower.ts";
import { restore } from "../restore.ts";
import { newName, readItem, writeItem } from "./items.ts";
import { keyFrom } from "./keys.ts";
import { Lockbox } from "./lockbox.ts";

const [OLD, NEW] = [sha256("old"), sha256("new")];

function host(scratch, name) {
  const home = scratch.write({}, name);
  const own = {
    home,
    at: (path) => `${home}/plain/${path}`,
    texts: () => Object.values(contentsOf(own.at(""))).map((text) => text.slice(4)).sort(),
    write(path, text) {
      fs.mkdirSync(dirname(own.at(path)), { recursive: true });
      fs.writeFileSync(own.at(path), text);
    },
    /** As after a crash. */
    restart() {
      own.vault = SyncedFolder.create(`${home}/vault`, "forget");
      const places = { plain: `${home}/plain`, record: `${home}/open.json` };
      own.box = new Lockbox({ ...places, vault: () => own.vault });
      return own.vault.scan();
    },
    async pull(other) {
      await new Follower(peerOf(() => other.vault)).pull(own.vault);
      await own.box.level();
    },
    items: () => fs.readdirSync(`${home}/vault`).filter((name) => name !== ".muster"),
  };
  return own.restart().then(() => own);
}

Deno.test("edits made apart are both kept, old versions can be restored, and a lock leaves no trace", async () => {
  using scratch = new Scratch();
  const [a, b] = [await host(scratch, "a"), await host(scratch, "b")];
  const large = randomBytes(100_000).toString("hex");
  await a.box.unlock([OLD]);
  a.write("SECRET-dir/SECRET-name", "SECRET first");
  a.write("large", large);
  fs.chmodSync(a.at("SECRET-dir"), 0o555);
  await a.box.lock();
  await b.pull(a);
  await Promise.all([a, b].map(({ box }) => box.unlock([OLD])));
  a.write("SECRET-dir/SECRET-name", "SECRET a");
  b.write("SECRET-dir/SECRET-name", "SECRET b");
  fs.rmSync(b.at("large"));
  await Promise.all([a, b].map(({ box }) => box.lock()));
  await a.pull(b);
  await b.pull(a);
  assert.deepEqual(filesWith(scratch.root, "SECRET"), []);

  await Promise.all([a, b].map(({ box }) => box.unlock([OLD])));
  for (let round = 0; round < 3; round++) await a.pull(b).then(() => b.pull(a));
  assert.deepEqual(a.texts(), ["", "SECRET a", "SECRET b"]);
  assert.deepEqual([contentsOf(b.at("")), b.items().sort()], [
    contentsOf(a.at("")),
    a.items().sort(),
  ]);
  assert.equal(a.items().length, 4);
  await restore(a.box.plain, await a.box.discarded(), { path: "large" });
  assert.equal(fs.readFileSync(a.at("large"), "utf8"), large);
});

Deno.test("after a crash, open or half wiped, it is locked with no passphrase and loses nothing", async () => {
  using scratch = new Scratch();
  const a = await host(scratch, "a");
  await a.box.unlock([OLD]);
  for (const name of ["one", "two"]) a.write(name, `SECRET ${name}`);
  await a.restart();
  assert.equal(a.box.unfinished, true);
  await a.box.lock();
  assert.deepEqual(filesWith(a.home, "SECRET"), []);

  await a.box.unlock([OLD]);
  const record = JSON.parse(fs.readFileSync(`${a.home}/open.json`));
  fs.writeFileSync(`${a.home}/open.json`, JSON.stringify({ ...record, closing: true }));
  fs.rmSync(a.at("one"));
  await a.restart();
  await a.box.lock();
  a.write("two", "saved while locked");
  assert.deepEqual(a.box.leftovers, ["two"]);
  await a.box.unlock([OLD]);
  assert.deepEqual(a.texts(), ["SECRET one", "SECRET two", "saved while locked"]);

  // Nothing can be added to the vault, as when its disk is full.
  a.write("three", "unsaved");
  fs.rmSync(`${a.home}/vault/.muster/incoming`, { recursive: true });
  fs.writeFileSync(`${a.home}/vault/.muster/incoming`, "");
  await assert.rejects(a.box.lock(), /is not encrypted/);
  assert.deepEqual(a.texts(), ["unsaved"]);
});

Deno.test("a rekey that is cut short at any step loses nothing, and leaves nothing under the old key", async () => {
  for (const method of ["scan", "remove"]) {
    using scratch = new Scratch();
    const a = await host(scratch, "a");
    await a.box.unlock([OLD]);
    for (const name of ["one", "two", "trashed"]) a.write(name, name);
    await a.box.unlock([OLD]);
    fs.rmSync(a.at("trashed"));
    await a.box.unlock([OLD]);
    await a.box.lock();
    a.vault[method] = () => Promise.reject(new Error("power cut"));
    await assert.rejects(a.box.reencrypt([OLD, NEW]), /power cut/);
    assert.equal(a.items().length, 6);
    await a.restart();
    await a.box.unlock([OLD, NEW]);
    assert.deepEqual([a.texts(), a.items().length], [["one", "two"], 3]);
    assert.deepEqual((await a.box.discarded()).map(({ path }) => path), ["trashed"]);
    const { trash, disk } = a.vault;
    const keys = [await keyFrom(OLD)];
    for (
      const place of [
        ...a.items().map((n) => disk.at(n)),
        ...trash.list().map((t) => trash.locate(t)),
      ]
    ) {
      await assert.rejects(readItem(place, place.split("/").at(-1), keys), /not made with/);
    }
  }
});

Deno.test("an item from someone who knows only the recipient is not taken", async () => {
  using scratch = new Scratch();
  const a = await host(scratch, "a");
  const forger = { recipient: (await keyFrom(OLD)).recipient, naming: "guess" };
  const shape = { kind: "link", content: "/", size: 0, mode: 0o777, mtime: 0 };
  const version = { path: "planted", vector: { ["0".repeat(12)]: 1 }, ...shape };
  await writeItem(a.vault.disk.at(newName(forger, version)), forger, { version });
  await a.vault.scan();
  await a.box.unlock([OLD]);
  assert.deepEqual([a.texts(), a.box.problems.size], [[], 1]);
});

Deno.test("a lock encrypts a file again if its item has been damaged", async () => {
  using scratch = new Scratch();
  const a = await host(scratch, "a");
  const text = randomBytes(100_000).toString("hex");
  await a.box.unlock([OLD]);
  a.write("large", text);
  await a.box.lock();
  for (const hasKeys of [true, false]) {
    await a.box.unlock([OLD]);
    const [name] = a.items();
    const place = a.vault.disk.at(name);
    const bytes = fs.readFileSync(place);
    bytes[bytes.length - 1] ^= 1;
    fs.writeFileSync(place, bytes);
    if (!hasKeys) {
      // As a failing disk does it, with no trace in the file's times.
      a.vault.index.restamp(a.vault.index.live(name), stampOf(Deno.lstatSync(place)), false);
      a.vault.index.save();
      await a.restart();
    }
    await a.box.lock();
    assert.deepEqual([a.items().length, a.items().includes(name)], [1, false]);
    await a.box.unlock([OLD]);
    assert.equal(fs.readFileSync(a.at("large"), "utf8"), text);
    const sound = a.items();
    await a.box.lock();
    assert.deepEqual(a.items(), sound);
  }
});
