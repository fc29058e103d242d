import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { Scratch } from "../../../../scripts/fleet/scratch.ts";
import { contentsOf, peerOf } from "../../../../tests/support/folders.ts";
import { MIB } from "../../../lib/bytes.ts";
import { sha256 } from "../../../lib/digest.ts";
import { DAY, HOUR } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { sleep } from "../../../lib/timers.ts";
import { entry } from "./entries.ts";
import { SyncedFolder } from "./folder.ts";
import { Follower } from "./follower.ts";

const cutOff = () => new MusterError("unavailable", "cut off");

/** Hosts with a folder each, which sync only when told to. */
function hosts(count) {
  const scratch = new Scratch();
  const all = Array.from({ length: count }, (_, at) => {
    const root = scratch.path(`${at}`);
    const host = {
      root,
      folder: SyncedFolder.create(root, "guard"),
      followers: new Map(),
      /** Is called before each file that it fetches. */
      onFetch: undefined,
      at: (path) => `${root}/${path}`,
      contents: () => contentsOf(root),
      trashed: () =>
        host.folder.trash.list().map((own) =>
          fs.readFileSync(host.folder.trash.locate(own), "utf8")
        ),
      write(path, text) {
        fs.mkdirSync(dirname(host.at(path)), { recursive: true });
        fs.writeFileSync(host.at(path), text);
      },
      restart() {
        host.folder = SyncedFolder.open(root, "guard");
        host.followers.clear();
      },
      async pull(from) {
        const peer = peerOf(() => from.folder);
        const read = (...wanted) => (host.onFetch?.(), peer.read(...wanted));
        if (!host.followers.has(from)) host.followers.set(from, new Follower({ ...peer, read }));
        await host.followers.get(from).pull(host.folder);
      },
    };
    return host;
  });
  return Object.assign(all, {
    scratch,
    async settle() {
      const progress = () => all.map(({ folder }) => folder.index.seq).join();
      for (let [round, before] = [0, ""]; round < 2 || before !== progress(); round++) {
        assert.ok(round < 12, "it does not come to rest");
        before = progress();
        for (const own of all) await own.folder.scan();
        for (const own of all) for (const other of all) if (own !== other) await own.pull(other);
      }
      for (const own of all) assert.deepEqual(own.contents(), all[0].contents());
    },
    [Symbol.dispose]: () => scratch[Symbol.dispose](),
  });
}

Deno.test("edits, renames, modes, links and deletions arrive, and what they replace is kept", async () => {
  using all = hosts(2);
  const [a, b] = all;
  a.write("deep/er/notes.txt", "one");
  a.write("large", Buffer.alloc(3 * MIB + 1, "x"));
  a.write("run", "#!/bin/sh");
  fs.mkdirSync(a.at("empty"), 0o750);
  fs.symlinkSync("/etc/passwd", a.at("link"));
  await all.settle();
  assert.equal(b.contents()["link"], "-> /etc/passwd");
  assert.equal(
    Deno.statSync(b.at("run")).mtime.getTime(),
    Deno.statSync(a.at("run")).mtime.getTime(),
  );

  fs.renameSync(a.at("large"), a.at("deep/moved"));
  fs.chmodSync(a.at("run"), 0o4755);
  b.onFetch = () => assert.fail("a rename or a mode needs no transfer");
  await all.settle();
  assert.equal(fs.statSync(b.at("run")).mode & 0o7777, 0o755);
  b.onFetch = undefined;
  a.write("run", "new");
  fs.rmSync(a.at("deep"), { recursive: true });
  await all.settle();
  assert.deepEqual(Object.keys(b.contents()), ["empty", "link", "run"]);
  assert.deepEqual(b.trashed().map((text) => text.slice(0, 3)).sort(), ["#!/", "one", "xxx"]);

  b.restart();
  b.folder.tidy({ bytes: 10, ms: DAY }, Date.now());
  assert.equal(b.trashed().length, 3);
  b.folder.tidy({ bytes: MIB, ms: DAY }, Date.now() + 2 * HOUR);
  assert.ok(b.trashed().join("").length < MIB);
  b.folder.tidy({ bytes: MIB, ms: DAY }, Date.now() + 2 * DAY);
  assert.deepEqual(fs.readdirSync(b.at(".muster/trash")), []);
});

Deno.test("concurrent edits keep both, whatever the clocks say, and an edit outlasts a deletion", async () => {
  using all = hosts(2);
  const [a, b] = all;
  for (const path of ["both.txt", "dir/edited", "old"]) a.write(path, "first");
  await all.settle();
  a.write("both.txt", "a's");
  b.write("both.txt", "b's");
  fs.rmSync(a.at("dir"), { recursive: true });
  b.write("dir/edited", "kept");
  b.write("old", "later, by a slow clock");
  fs.utimesSync(b.at("old"), 1, 1);
  await all.settle();
  const texts = Object.entries(a.contents()).map((
    [path, text],
  ) => [path.slice(0, 13), text.slice(4)]);
  assert.deepEqual(texts.map(([path]) => path), [
    "both.conflict",
    "both.txt",
    "dir",
    "dir/edited",
    "old",
  ]);
  assert.deepEqual(texts.map(([, text]) => text).sort(), [
    "",
    "a's",
    "b's",
    "kept",
    "later, by a slow clock",
  ]);
  assert.equal(a.folder.index.totals.conflicts, 1);
});

Deno.test("a folder that is missing, swapped or emptied deletes nothing elsewhere", async () => {
  using all = hosts(2);
  const [a, b] = all;
  for (let at = 0; at < 12; at++) a.write(`dir/${at}`, `${at}`);
  await all.settle();
  const whole = b.contents();
  fs.renameSync(a.root, `${a.root}.away`);
  fs.mkdirSync(a.root);
  await assert.rejects(a.folder.scan(), /missing/);
  assert.equal(SyncedFolder.open(a.root, "guard"), undefined);
  fs.renameSync(`${a.root}.away`, a.root);
  a.restart();

  fs.rmSync(a.at("dir"), { recursive: true });
  await a.folder.scan(["dir"]);
  await b.pull(a);
  assert.deepEqual([a.folder.held, b.contents()], [12, whole]);
  await a.folder.scan([""], "forget");
  await all.settle();
  assert.deepEqual(a.contents(), whole);

  fs.writeFileSync(a.at(".muster/index.jsonl"), "damaged\n");
  a.restart();
  await all.settle();
  fs.renameSync(a.at("dir"), a.at("renamed"));
  await all.settle();
  assert.equal(Object.keys(b.contents()).length, 13);
  fs.rmSync(a.at("renamed"), { recursive: true });
  await a.folder.scan([""], "delete");
  await all.settle();
  assert.deepEqual([b.contents(), b.trashed().length], [{}, 12]);
});

Deno.test("a removal that takes several scans is judged as a whole", async () => {
  using all = hosts(2);
  const [a, b] = all;
  for (let at = 0; at < 30; at++) a.write(`${at % 3}/${at}`, `${at}`);
  await all.settle();
  fs.rmSync(a.at("0"), { recursive: true });
  const again = await a.folder.scan(["0"]);
  fs.rmSync(a.at("1"), { recursive: true });
  await a.folder.scan([...again, "1"]);
  await b.pull(a);
  assert.deepEqual([a.folder.held, b.folder.index.totals.files], [20, 30]);
  fs.cpSync(b.at("1"), a.at("1"), { recursive: true });
  await all.settle();
  assert.deepEqual([a.folder.held, b.folder.index.totals.files], [0, 20]);
});

Deno.test("a peer's path stays in the folder, also by way of a link", async () => {
  using all = hosts(1);
  const [a] = all;
  const outside = all.scratch.write({ secret: "s" }, "outside");
  const file = { vector: { ["0".repeat(12)]: 1 }, kind: "file", content: sha256("x"), size: 1 };
  const at = (path, more) => ({ ...file, mode: 0o644, mtime: 0, path, ...more });
  for (const path of ["../x", "/x", "a/../../x", "a//b", "", ".", ".muster/x", ".MUSTER", "a\0b"]) {
    assert.equal(entry.safeParse(at(path)).success, false, path);
  }
  const source = () => [Buffer.from("x")];
  await a.folder.take([at("link", { kind: "link", content: outside })], source);
  assert.throws(() => [...a.folder.read({ path: "link/secret", content: sha256("s") }, 0)]);
  await a.folder.take([at("link/secret", { kind: "gone", content: "" })], source);
  await a.folder.take([at("link/new")], source);
  assert.deepEqual(fs.readdirSync(outside), ["secret"]);
  assert.equal(a.contents()["link/new"], "644 x");
  assert.equal(
    (await a.folder.take([at("wrong", { content: sha256("z") })], () => [Buffer.from("y")])).length,
    1,
  );
  assert.deepEqual([...a.folder.problems.keys()], ["wrong"]);
});

Deno.test("a transfer resumes, and what cannot be synced is named", async () => {
  using all = hosts(2);
  const [a, b] = all;
  a.write("large", Buffer.alloc(2 * MIB + 1, "x"));
  execFileSync("sh", ["-c", `: >"$(printf 'caf\\351')"`], { cwd: a.root });
  using _socket = Deno.listen({ transport: "unix", path: a.at("socket") });
  await a.folder.scan();
  assert.deepEqual([...a.folder.problems.keys()].sort(), ["caf\ufffd", "socket"]);
  const offsets = [];
  const onePiece = function* (wanted, offset) {
    offsets.push(offset);
    for (const piece of a.folder.read(wanted, offset)) {
      yield piece;
      if (piece.length === MIB) throw cutOff();
    }
  };
  while (!fs.existsSync(b.at("large"))) {
    await b.folder.take(a.folder.since(null).entries, onePiece).catch(() => {});
    assert.ok(offsets.length <= 3);
  }
  assert.deepEqual(offsets, [0, MIB, 2 * MIB]);
});

Deno.test("three replicas end identical after any edits, partitions and restarts, and lose nothing", async () => {
  const [host, path] = [fc.nat(2), fc.constantFrom("a", "b.txt", "d", "d/a", "d/e", "d/e/f")];
  const verb = fc.constantFrom(
    ...["write", "write", "write", "remove", "rename", "chmod", "scan", "restart", "crash"],
    ...["pull", "pull", "pull", "pull", "cut", "race"],
  );
  const steps = fc.array(fc.tuple(verb, host, host, path, path), { minLength: 25, maxLength: 50 });
  const property = fc.asyncProperty(steps, async (steps) => {
    using all = hosts(3);
    const textsOf = (own) => Object.values(own.contents()).map((text) => text.slice(4));
    /** What has been written, and not then overwritten or deleted by someone who had it. */
    const owed = new Set();
    let serial = 0;
    const byHand = (own, change) => {
      const before = textsOf(own);
      try {
        change();
      } catch (error) {
        assert.match(error.code, /^E(NOENT|NOTDIR|ISDIR|EXIST|NOTEMPTY|INVAL)$/);
      }
      const after = textsOf(own);
      const times = (texts, text) => texts.filter((other) => other === text).length;
      for (const text of before) if (times(after, text) < times(before, text)) owed.delete(text);
      for (const text of after) if (text && !before.includes(text)) owed.add(text);
    };
    for (const [verb, here, there, path, to] of steps) {
      const [own, other] = [all[here], all[there === here ? (here + 1) % 3 : there]];
      const write = () => byHand(own, () => own.write(path, `version ${serial++}`));
      const pull = async (onFetch) => {
        await other.folder.scan();
        own.onFetch = onFetch;
        await own.pull(other).catch((error) => assert.equal(error.status, 503));
        own.onFetch = undefined;
      };
      await ({
        write,
        remove: () => byHand(own, () => fs.rmSync(own.at(path), { recursive: true })),
        rename: () => byHand(own, () => fs.renameSync(own.at(path), own.at(to))),
        chmod: () => byHand(own, () => fs.chmodSync(own.at(path), 0o700 + serial++ % 2 * 0o55)),
        scan: () => own.folder.scan([path]),
        restart: own.restart,
        pull: () => pull(),
        race: () => pull(write),
        cut: () =>
          pull(() => {
            throw cutOff();
          }),
        /** The files have changed, and the index has not been saved. */
        async crash() {
          const index = own.at(".muster/index.jsonl");
          await own.folder.scan();
          const saved = fs.existsSync(index) ? fs.readFileSync(index) : "";
          await pull();
          fs.writeFileSync(index, saved);
          own.restart();
        },
      })[verb]();
    }
    for (const own of all) await own.folder.scan([""], "delete");
    await all.settle();
    assert.deepEqual([...owed.difference(new Set(textsOf(all[0])))], []);
  });
  await fc.assert(property, { seed: 12, numRuns: 40 });
});

Deno.test("a file that is caught empty in the middle of a save is no version, and an emptied one is", async () => {
  using all = hosts(2);
  const [a, b] = all;
  a.write("note", "one");
  await all.settle();
  a.write("note", "");
  const scanning = a.folder.scan(["note"]);
  await sleep(1);
  a.write("note", "two");
  await scanning;
  await b.pull(a);
  await all.settle();
  assert.deepEqual(b.trashed(), ["one"]);
  a.write("note", "");
  await all.settle();
  assert.equal(fs.readFileSync(b.at("note"), "utf8"), "");
});
