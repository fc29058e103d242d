import assert from "node:assert/strict";
import { generateSigningKey, Signer } from "../lib/signing.ts";
import {
  entryStatement,
  nextBody,
  requireSuccession,
  resolve,
  verifyEntry,
  withFile,
  withTag,
} from "./catalog.ts";
import { gate } from "./gates.ts";
import { claimantsOf, claimStatement, idOf, lineage, rekeyLink, sign } from "./identity.ts";
import { messageId, messageStatement, verifyPage } from "./messages.ts";

const AT = "2030-01-01T00:00:00.000Z";
const [old, renewed, stranger] = [1, 2, 3].map(() => new Signer(generateSigningKey()));
const chain = [rekeyLink(old, renewed, AT)];

Deno.test("a gate goes by the first pattern that matches", () => {
  const admits = gate(["db-1", "-db-*", "*.example.org", "web-?"]);
  const names = ["db-1", "db-2.example.org", "a.example.org", "WEB-1", "web-10"];
  assert.deepEqual(names.map(admits), [true, false, true, true, false]);
  assert.equal(gate([])("a"), false);
});

Deno.test("a name passes to a new key only along a chain that the old one signed", () => {
  const claim = (signer, own = []) => {
    const supersedes = own.at(-1)?.from ?? null;
    const body = { puddle_pubkey: signer.publicKey, name: "ada", claimed_at: AT, supersedes };
    return { body, signature: sign(signer, claimStatement(body)), chain: own };
  };
  const holders = (...claims) => claimantsOf("ada", claims).map(({ body }) => body.puddle_pubkey);
  assert.deepEqual(holders(claim(old), claim(renewed, chain)), [renewed.publicKey]);
  assert.deepEqual(holders(claim(old), claim(stranger)), [old.publicKey, stranger.publicKey]);
  const usurped = [{ ...rekeyLink(stranger, stranger, AT), from: old.publicKey }];
  assert.equal(lineage(stranger.publicKey, usurped), undefined);
  assert.deepEqual(holders(claim(old), claim(stranger, usurped)), [old.publicKey]);
  assert.deepEqual(holders({ ...claim(old), signature: claim(stranger).signature }), []);
});

Deno.test("a reader refuses messages that are altered, missing, foreign or signed by a retired key", () => {
  const id = idOf(old.publicKey, "news");
  const topic = { topic_id: id, name: "news", founder: old.publicKey, chain };
  const log = (...signers) =>
    signers.reduce((all, signer, at) => {
      const own = {
        seq: at + 1,
        prev: all.at(-1)?.msg_id ?? null,
        posted_at: AT,
        envoy_id: "e",
        signer: signer.publicKey,
        body: `${at}`,
      };
      const msg_id = messageId(id, own);
      return [...all, { ...own, msg_id, signature: sign(signer, messageStatement(msg_id)) }];
    }, []);
  const check = (messages, after) => verifyPage({ topic, messages }, id, after);
  const [a, b, c] = log(old, old, renewed);
  check([a, b, c]);
  assert.throws(() => check([a, { ...b, body: "x" }]), /message 2 is not signed/);
  assert.throws(() => check([a, c]), /3 does not follow message 1/);
  assert.throws(() => check([c], a), { status: 409 });
  assert.throws(() => check(log(stranger)), /not signed by the topic's founder/);
  assert.throws(() => check(log(renewed, old)), /retired/);
  assert.throws(
    () => verifyPage({ topic: { ...topic, name: "other" }, messages: [] }, id),
    /not signed/,
  );
});

Deno.test("an entry resolves by tag and platform, keeps its files, and loses old versions to retention", () => {
  const now = Date.parse(AT);
  const retention = { retentionMs: 1000, keepVersions: 1 };
  const file = (sha256, os = "any", arch = "any") => ({
    sha256,
    chunks_sha256: sha256,
    size: 1,
    os,
    arch,
    filename: "f",
    pushed_at: AT,
  });
  const owner = { name: "app", key: old.publicKey, chain: [] };
  let body = nextBody(undefined, owner, { retention, now });
  for (
    const own of [["1", file("a")], ["2", file("b")], ["3", file("c")], [
      "3",
      file("d", "linux", "arm64"),
    ]]
  ) {
    body = withFile(body, ...own);
  }
  body = withTag(body, "stable", "1");
  const found = (tag, arch, at = now) =>
    resolve(body, { tag, os: "linux", arch }, { retention, now: at }).file.sha256;
  assert.deepEqual([
    found("latest", "arm64"),
    found("latest", "amd64"),
    found("stable", "amd64"),
    found("2", "amd64"),
  ], ["d", "c", "a", "b"]);
  assert.throws(() => found("2", "amd64", now + 1000), { status: 410 });
  assert.throws(() => withFile(body, "1", file("z")), /already has another file/);

  const next = nextBody(body, { ...owner, key: renewed.publicKey, chain }, {
    retention,
    now: now + 1000,
  });
  assert.deepEqual([next.artifact_id, next.versions.map((own) => own.version)], [body.artifact_id, [
    "1",
    "3",
  ]]);
  verifyEntry({ body: next, signature: sign(renewed, entryStatement(next)) }, body.artifact_id);
  requireSuccession(body, next);
  assert.throws(() => requireSuccession(next, { ...body, serial: 9 }), /retired/);
  const stolen = { ...next, publisher: stranger.publicKey, chain: [] };
  assert.throws(
    () =>
      verifyEntry(
        { body: stolen, signature: sign(stranger, entryStatement(stolen)) },
        body.artifact_id,
      ),
    /not signed/,
  );
});
