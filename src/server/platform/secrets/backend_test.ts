import * as fs from "node:fs";
import { assert, Scratch } from "../../../../tests/support/mod.ts";
import { lacksVault, startVault } from "../../../../tests/support/vault.ts";
import { sha256 } from "../../../lib/digest.ts";
import { secretsSettings } from "../settings/secrets.ts";
import { openBackend } from "./open.ts";

const open = (scratch, settings = {}) => openBackend(scratch.root, secretsSettings.parse(settings));
const valueOf = async (backend, path) => (await backend.read(path))?.value;

async function keepsContract(backend) {
  assert.deepEqual([await backend.list(), await backend.read("a/b")], [[], undefined]);
  const awkward = 'line "one"\r\n\ttwo ☃ {{ x }} \\ \n';
  await backend.write("a/b", awkward);
  await backend.write("a/B", "other");
  await backend.write("top#user", "me");
  await backend.write("top#password", "pw");
  const first = await backend.read("a/b");
  assert.equal(first.value, awkward);
  assert.deepEqual(await backend.read("a/b"), first, "a revision is steady");
  assert.deepEqual(await backend.list(), ["a/B", "a/b", "top#password", "top#user"]);
  await backend.write("a/b", "new");
  assert.notEqual((await backend.read("a/b")).revision, first.revision);
  assert.deepEqual([await backend.remove("a/b"), await backend.remove("a/b")], [true, false]);
  assert.equal(await backend.remove("top#user"), true);
  assert.deepEqual(await backend.list(), ["a/B", "top#password"]);
  assert.equal(await valueOf(backend, "top#password"), "pw");
  await backend.write("a/b", "back");
  assert.equal(await valueOf(backend, "a/b"), "back");
}

Deno.test("the local store keeps the backends' contract", async () => {
  using scratch = new Scratch();
  await keepsContract(await open(scratch));
});

Deno.test("Vault keeps the backends' contract, over TLS", { ignore: lacksVault }, async () => {
  using scratch = new Scratch();
  await using vault = await startVault(scratch, { tls: true });
  const trusting = { ...vault.settings, ca_file: vault.caFile };
  await keepsContract(await open(scratch, trusting));

  const read = async (settings, path = "a/B") => valueOf(await open(scratch, settings), path);
  assert.equal(await read({ ...vault.settings, tls_skip_verify: true }), "other");
  assert.equal(await read(trusting, "top"), "pw", "an entry's only field needs no name");
  await (await open(scratch, trusting)).write("top#user", "me");
  await assert.rejects(read(trusting, "top"), { status: 400, message: /fields password, user/ });
  await assert.rejects(read(vault.settings), { status: 503, message: /certificate/i });
  await assert.rejects(read({ ...trusting, mount: "nope" }), { status: 503, message: /404/ });
  scratch.write({ wrong: "wrong" });
  await assert.rejects(read({ ...trusting, token_file: "wrong" }), { status: 503, message: /403/ });
});

Deno.test("a secret's file opens only under its own path, and unaltered", async () => {
  using scratch = new Scratch();
  const store = await open(scratch);
  await store.write("admin", "top secret");
  await store.write("guest", "harmless");
  const fileOf = (path) => scratch.path("secrets", `${sha256(path)}.json`);
  const stolen = JSON.parse(fs.readFileSync(fileOf("admin"), "utf8"));
  fs.writeFileSync(fileOf("guest"), JSON.stringify({ ...stolen, path: "guest" }));
  await assert.rejects(store.read("guest"), /"guest" has been altered/);
  await assert.rejects(store.rotate({ next: "a new phrase" }), /"guest" has been altered/);
  assert.equal(await valueOf(await open(scratch), "admin"), "top secret", "the key file opens it");
  for (const path of [fileOf("admin"), scratch.path("keys/secrets.key")]) {
    assert.equal(fs.statSync(path).mode & 0o777, 0o600);
  }
});

Deno.test("rotation keeps every secret and derived key, and shuts the old way in", async () => {
  using scratch = new Scratch();
  const ownKey = `${"ab".repeat(32)}\r\n`;
  scratch.write({ "keys/secrets.key": ownKey });
  let store = await open(scratch);
  assert.equal(scratch.read("keys/secrets.key"), ownKey);
  await store.write("a", "one");
  const [secret, derived] = [await store.read("a"), store.deriveKey("documents")];
  assert.notDeepEqual(derived, store.deriveKey("other"));
  const entry = () => scratch.read("secrets", `${sha256("a")}.json`);

  for (
    const [present, next] of [[], [, "first phrase"], ["first phrase", "second ﬁ"], ["second fi"]]
  ) {
    const before = entry();
    await store.rotate({ present, next });
    assert.notEqual(entry(), before);
    assert.notEqual(scratch.read("keys/secrets.key"), ownKey);
    store = await open(scratch);
    assert.equal(store.locked, next !== undefined);
    assert.equal(fs.existsSync(scratch.path("keys/secrets.key")), next === undefined);
    if (next) {
      await assert.rejects(store.read("a"), { status: 503, message: /locked/ });
      await assert.rejects(store.unlock(present ?? "guess"), { status: 403 });
      await assert.rejects(store.rotate({ present: "guess" }), { status: 403 });
      await store.unlock(next);
    }
    assert.deepEqual([await store.read("a"), store.deriveKey("documents")], [secret, derived]);
  }

  // As a crash would leave it, just before the new key file was renamed into place.
  fs.renameSync(scratch.path("keys/secrets.key"), scratch.path("keys/secrets.key.next"));
  scratch.write({ "keys/secrets.key": ownKey });
  assert.equal(await valueOf(await open(scratch), "a"), "one");
});

Deno.test("a lost key is never replaced unasked, and a reset destroys nothing", async () => {
  using scratch = new Scratch();
  await (await open(scratch)).write("a", "one");
  const key = scratch.read("keys/secrets.key");
  fs.rmSync(scratch.path("keys/secrets.key"));
  const store = await open(scratch);
  await assert.rejects(store.write("b", "two"), /secrets.key_file\) is missing/);
  assert.equal(scratch.read("keys/secrets.key"), undefined);

  const secrets_dir = await store.reset("old", undefined);
  assert.deepEqual(await store.list(), []);
  await store.write("b", "two");
  scratch.write({ found: key });
  assert.equal(await valueOf(await open(scratch, { secrets_dir, key_file: "found" }), "a"), "one");
});
