import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { Scratch } from "../../../../scripts/fleet/scratch.ts";
import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";
import { nextTurn } from "../../../lib/timers.ts";
import { entryStatement, nextBody, withFile } from "../../../swarm/catalog.ts";
import { Measure } from "../../../swarm/chunks.ts";
import { idOf, sign } from "../../../swarm/identity.ts";
import { messageId, messageStatement, requireSize } from "../../../swarm/messages.ts";
import { StateFolder } from "../../state/folder.ts";
import { Placement } from "../placement.ts";
import { forCurator, forPoolq } from "../verbs.ts";
import { BLOBS, Content } from "./content.ts";
import { Curator } from "./curator.ts";
import { Casts } from "./filecast.ts";
import { Poolq } from "./poolq.ts";
import { Shelf } from "./shelf.ts";
import { TopicLog } from "./topic_log.ts";
import { share } from "./topic_sync.ts";

const ada = new Signer(generateSigningKey());
const puddles = { founderFor: () => ada.publicKey };

/** A node's parts in a scratch folder, with no peers. `connect` gives a local user's connection. */
function bareNode() {
  const [scratch, handlers] = [new Scratch(), new Map()];
  const orders = {
    ...{ open: ["curator", "poolq"], quota: 100, bandwidth: 0 },
    ...{ casts: [], revoked: [], blockedArtifacts: [] },
    curator: { retentionMs: 1, keepVersions: 1 },
    poolq: { maxMessageBytes: 100 },
  };
  const parts = {
    ...{ envoyId: "e", folder: scratch.root, orders: () => orders, changed() {} },
    server: { ask: () => Promise.resolve({}), askIfThere: () => Promise.resolve(undefined) },
    peers: { among: () => [], all: () => [] },
    local: { on: (verb, respond) => handlers.set(verb, respond) },
    remote: { on() {} },
  };
  const connect = () => {
    const asker = { user: "ada", grants: orders.open, closed: new AbortController().signal };
    return (verb, asked) => handlers.get(verb)(asked, asker);
  };
  const dispose = () => scratch[Symbol.dispose]();
  return { scratch, orders, parts, connect, [Symbol.dispose]: dispose };
}

Deno.test("a topic's first message is kept, though readers ask for the topic while it is posted", async () => {
  using node = bareNode();
  new Poolq(node.parts, puddles);
  const id = idOf(ada.publicKey, "news");
  const head = () => node.connect()(forPoolq.head, { id });
  const poster = node.connect();
  const early = assert.rejects(head(), { status: 404 });
  const { seq, prev } = await poster(forPoolq.begin, { name: "news" });
  await early;
  const late = head();
  const posted_at = timestamp(Date.now());
  const draft = { seq, prev, posted_at, envoy_id: "e", signer: ada.publicKey, body: "first" };
  const msg_id = messageId(id, draft);
  await poster(forPoolq.commit, {
    topic: { topic_id: id, name: "news", founder: ada.publicKey, chain: [] },
    message: { ...draft, msg_id, signature: sign(ada, messageStatement(msg_id)) },
  });
  assert.equal((await late).head_seq, 1);
  assert.equal(poster(forPoolq.status, {}).topics[0].unsent, 1);
});

Deno.test("a pushed file outlasts a full store, and the revoking of a payload with the same bytes", async () => {
  using node = bareNode();
  const { parts, orders, scratch } = node;
  const content = new Content(parts);
  const { store } = content;
  new Curator(parts, content, puddles);
  const add = (bytes) => store.ingest(ReadableStream.from([bytes]));
  const [bytes, measure, pusher] = [Buffer.alloc(60, 1), new Measure(), node.connect()];
  measure.add(bytes);
  const { blob, list } = measure.end();
  const id = blob.chunks_sha256;
  await add(bytes);
  assert.deepEqual(await pusher(forCurator.begin, { ...blob, bytes: list }), { wanted: false });
  await assert.rejects(add(Buffer.alloc(60, 2)), /does not fit/);
  const [owner, now] = [{ name: "app", key: ada.publicKey, chain: [] }, Date.now()];
  const file = { ...blob, os: "any", arch: "any", filename: "f", pushed_at: timestamp(now) };
  const body = withFile(nextBody(undefined, owner, { retention: orders.curator, now }), "1", file);
  await pusher(forCurator.publish, { entry: { body, signature: sign(ada, entryStatement(body)) } });

  const payloads = [await add(Buffer.from("a")), await add(Buffer.from("b"))];
  const stored = () =>
    [id, ...payloads.map((own) => own.chunks_sha256)].map((own) =>
      existsSync(scratch.path(BLOBS, own))
    );
  orders.revoked = [blob, payloads[0]];
  new Casts(parts, content).tend();
  await nextTurn();
  assert.deepEqual(stored(), [true, false, true]);
  orders.revoked.push(payloads[1]);
  await new Placement(new StateFolder(scratch.root), scratch.path(BLOBS)).evict(orders);
  assert.deepEqual(stored(), [true, false, false]);
});

/** A log that holds these messages, of which the first `shared` have reached the server. */
function logOf(folder, bodies, shared = 0) {
  const topic = {
    topic_id: idOf(ada.publicKey, "t"),
    name: "t",
    founder: ada.publicKey,
    chain: [],
  };
  const log = new TopicLog(folder, topic.topic_id);
  const posted_at = timestamp(Date.now());
  for (const [at, body] of bodies.entries()) {
    const prev = log.head?.last.msg_id ?? null;
    const draft = { seq: at + 1, prev, posted_at, envoy_id: "e", signer: ada.publicKey, body };
    const msg_id = messageId(log.id, draft);
    const signature = sign(ada, messageStatement(msg_id));
    log.append(topic, [{ ...draft, msg_id, signature }], { shared: at < shared });
  }
  return log;
}

const asideIn = (folder, { id }) =>
  readdirSync(`${folder}/${id}/set-aside`).sort()
    .map((name) => JSON.parse(Deno.readTextFileSync(`${folder}/${id}/set-aside/${name}`)).body);

Deno.test("a damaged head costs no message, and those that come back are no longer set aside", () => {
  using scratch = new Scratch();
  const before = logOf(scratch.root, ["a", "b", "c"], 3);
  const { topic, messages } = before.page(1);
  Deno.writeTextFileSync(scratch.path(before.id, "head.json"), "{");
  const log = new TopicLog(scratch.root, before.id);
  assert.deepEqual([log.head, asideIn(scratch.root, log)], [undefined, ["a", "b", "c"]]);
  log.append(topic, messages.slice(0, 2), { shared: true });
  assert.deepEqual([log.head.last.seq, asideIn(scratch.root, log)], [2, ["c"]]);
});

Deno.test("a message that the server will never take is set aside, and those before it get there", async () => {
  using node = bareNode();
  const log = logOf(node.scratch.root, ["a", "too long", "c"]);
  const [{ topic }, taken] = [log.page(1), []];
  const api = {
    appendToTopic({ messages }) {
      for (const { body, seq } of messages) requireSize(body, 1, { refused_seq: seq });
      taken.push(...messages);
    },
    topicHead: () => ({ head_seq: taken.length, first_seq: 1 }),
    topicRange: ({ from }) => ({ topic, messages: taken.slice(from - 1) }),
  };
  const ask = (request) => Promise.try(request, api);
  await share({ ...node.parts, server: { ask, askIfThere: ask }, log: { warn() {} } }, log);
  assert.deepEqual(taken.map(({ body }) => body), ["a"]);
  assert.deepEqual([log.head.last.seq, log.unsent], [1, 0]);
  assert.deepEqual(asideIn(node.scratch.root, log), ["too long", "c"]);
});

Deno.test("a push whose answer is lost keeps its file, until the server says what became of it", async () => {
  using node = bareNode();
  const [now, id] = [Date.now(), "f".repeat(64)];
  const blob = { sha256: id, chunks_sha256: id, size: 1 };
  const file = { ...blob, os: "any", arch: "any", filename: "f", pushed_at: timestamp(now) };
  const owner = { name: "app", key: ada.publicKey, chain: [] };
  const retention = node.orders.curator;
  const body = withFile(nextBody(undefined, owner, { retention, now }), "1", file);
  const entry = { body, signature: sign(ada, entryStatement(body)) };
  const failing = (status) => () => Promise.reject(new MusterError(status, "no"));
  for (
    const [answer, pinned] of [
      [failing("notFound"), []],
      [() => Promise.resolve({ entry, holders: {} }), [id]],
    ]
  ) {
    node.parts.server.ask = failing("unavailable");
    await assert.rejects(new Shelf(node.parts).publish(entry, { user: "ada", file: id }));
    const restarted = new Shelf(node.parts);
    assert.deepEqual(restarted.pinned(), [id]);
    node.parts.server.ask = answer;
    assert.equal(await restarted.settle([]), 1);
    assert.deepEqual(restarted.pinned(), pinned);
  }
});
