import { decrypterFor, newIdentity } from "../src/lib/age.ts";
import { generateSigningKey, Signer } from "../src/lib/signing.ts";
import { fetchKit, Kit } from "../src/server/features/backup/replica/kit.ts";
import { openStore } from "../src/server/features/backup/replica/store.ts";
import { Holdings } from "../src/server/platform/holdings.ts";
import { assert, Scratch } from "./support/mod.ts";

Deno.test("only the database's own files are left out of what a server holds", async () => {
  using scratch = new Scratch();
  const names = ["fleet", "fleet-wal", "fleet-shm", "fleet.audit-head", "fleet-docs/a", "fleet.md"];
  scratch.write(Object.fromEntries(names.map((name) => [name, "x"])), "data");
  const holdings = new Holdings(scratch.root, "data/fleet", () => [{ path: "data" }]);
  assert.deepEqual(
    (await holdings.list()).map(({ place }) => place),
    ["data/fleet-docs/a", "data/fleet.md"],
  );
});

Deno.test("a file beside a replica stays for the retention after it was replaced", async () => {
  using scratch = new Scratch();
  const { identity, recipient } = await newIdentity();
  const store = openStore({ folder: scratch.path("replica") });
  let now;
  const kit = new Kit({
    holdings: new Holdings(scratch.root, "db", () => [{ path: "docs" }]),
    recipient,
    signer: new Signer(generateSigningKey()),
    retentionMs: 1000,
    clock: () => now,
  });
  const syncAt = (time, files = {}) => {
    now = time;
    scratch.write(files, "docs");
    return kit.sync(store);
  };
  const readAt = async (at) => {
    const folder = crypto.randomUUID();
    await fetchKit(store, scratch.path(folder), { decrypt: await decrypterFor(identity), at });
    return ["a", "b"].map((name) => scratch.read(folder, "docs", name));
  };
  await syncAt(1000, { a: "first", b: "steady" });
  await syncAt(3000, { a: "the second" });
  await syncAt(3500, { a: "and then a third" });
  await syncAt(4000);
  assert.deepEqual(await readAt(2999), ["first", "steady"]);
  await syncAt(4001);
  await assert.rejects(readAt(2999), /none so old/);
  assert.deepEqual(await readAt(3001), ["the second", "steady"]);
  await syncAt(9000);
  assert.deepEqual(await readAt(8000), ["and then a third", "steady"]);
  assert.deepEqual([await store.list("index"), (await store.list("objects")).length], [
    ["3500.age"],
    2,
  ]);
});
