import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { Scratch } from "../../scripts/fleet/scratch.ts";
import { sha256Of } from "../lib/digest.ts";
import { MusterError } from "../lib/errors.ts";
import { untilAborted } from "../lib/shutdown.ts";
import { CHUNK_BYTES, ChunkList, Measure } from "./chunks.ts";
import { BlobStore } from "./store.ts";
import { Throttle } from "./throttle.ts";
import { Transfer } from "./transfer.ts";

const CONTENT = randomBytes(7.5 * CHUNK_BYTES);

async function seeded(scratch) {
  const seed = new BlobStore(scratch.path("seed"));
  const blob = await seed.ingest(ReadableStream.from([CONTENT]));
  const id = blob.chunks_sha256;
  const get = async (part) => part === "list" ? seed.listOf(id) : await seed.read(id, part);
  const source = (name, own = get) => ({
    id: name,
    name,
    map: () => Promise.resolve(seed.mapOf(id)),
    get: own,
  });
  const fetch = (store, sources, more = {}) =>
    new Transfer(blob, {
      store,
      sources: () => sources,
      origin: () => Promise.reject(new MusterError("unavailable", "the server is away")),
      slowMs: 200,
      patienceMs: 60_000,
      signal: new AbortController().signal,
      ...more,
    }).run();
  return { blob, id, get, source, fetch };
}

Deno.test("peers that lie, hang or die corrupt nothing, and the rest finish the transfer", async () => {
  using scratch = new Scratch();
  const { blob, id, get, source, fetch } = await seeded(scratch);
  const faults = [];
  const liar = source(
    "liar",
    async (part) => (await get(part)).map((byte, at) => at === 9 ? ~byte : byte),
  );
  const hung = source(
    "hung",
    (_part, signal) => untilAborted(signal).then(() => Promise.reject(new Error("left"))),
  );
  const dead = source("dead", () => Promise.reject(new Error("reset")));
  const sources = [liar, hung, dead];
  const store = new BlobStore(scratch.path("own"));
  // The honest one turns up only once the liar has been found out.
  const onFault = (name) => faults.push(name) === 1 && sources.push(source("honest"));
  await fetch(store, sources, { onFault });
  assert.equal(await sha256Of(store.stream(id)), blob.sha256);
  assert.deepEqual([...new Set(faults)], ["liar"]);
  assert.deepEqual(readdirSync(scratch.path("own")).sort(), [id, `${id}.list`]);
});

Deno.test("a transfer serves what it has so far, and resumes with only the chunks that are still right", async () => {
  using scratch = new Scratch();
  const { blob, id, get, source, fetch } = await seeded(scratch);
  const first = new BlobStore(scratch.path("own"));
  const half = { ...source("half"), map: () => Promise.resolve(Uint8Array.of(0x0f)) };
  const crash = new AbortController();
  const onProgress = () => first.progress(id) === 4 * CHUNK_BYTES && crash.abort();
  await assert.rejects(fetch(first, [half], { signal: crash.signal, onProgress }));
  assert.ok(CONTENT.subarray(CHUNK_BYTES, 2 * CHUNK_BYTES).equals(await first.read(id, 1)));
  await assert.rejects(first.read(id, 5), /not here/);

  using torn = Deno.openSync(scratch.path("own", `${id}.partial`), { write: true });
  torn.writeSync(new Uint8Array(64));
  const asked = new Set();
  const second = new BlobStore(scratch.path("own"));
  await fetch(second, [source("whole", (part) => (asked.add(part), get(part)))]);
  assert.deepEqual([...asked].sort(), [0, 4, 5, 6, 7]);
  assert.equal(await sha256Of(second.stream(id)), blob.sha256);
});

Deno.test("with no peer the server is asked, and with neither a transfer gives up and says why", async () => {
  using scratch = new Scratch();
  const { id, get, fetch } = await seeded(scratch);
  const store = new BlobStore(scratch.path("own"));
  await assert.rejects(
    fetch(store, [], { patienceMs: 300 }),
    /nothing has arrived.*server is away/,
  );
  const origin = (part, urgency) =>
    urgency === "alone" ? get(part) : Promise.reject(new MusterError("conflict", "a peer has it"));
  await fetch(store, [], { origin });
  assert.ok(store.has(id));
});

Deno.test("a store makes room by what was used longest ago, and never drops what is pinned", async () => {
  using scratch = new Scratch();
  const pinned = new Set();
  const store = new BlobStore(scratch.root, { quota: () => 300, pinned: () => pinned });
  const add = async (size) =>
    (await store.ingest(ReadableStream.from([randomBytes(size)]))).chunks_sha256;
  const [kept, old, recent] = [await add(100), await add(100), await add(100)];
  pinned.add(kept);
  const last = await add(100);
  assert.deepEqual([kept, old, recent, last].map((id) => store.has(id)), [true, false, true, true]);
  await assert.rejects(add(201), /201 B does not fit.*300 B.*100 B in use/);
  assert.equal(store.bytes, 300);
  store.collect(Date.now() + 1);
  assert.deepEqual(readdirSync(scratch.root).sort(), [kept, `${kept}.list`]);
});

Deno.test("content is described alike however it is cut, and a list fits only its own size", () => {
  const measured = (step) => {
    const measure = new Measure();
    for (let at = 0; at < CONTENT.length; at += step) measure.add(CONTENT.subarray(at, at + step));
    return measure.end();
  };
  const { blob, list } = measured(CHUNK_BYTES);
  for (const step of [65_537, 3 * CHUNK_BYTES + 1]) assert.deepEqual(measured(step).blob, blob);
  assert.equal(ChunkList.of(blob, list).count, 8);
  assert.equal(ChunkList.of({ ...blob, size: blob.size - 1 }, list), undefined);
});

Deno.test("a throttle makes each sender wait for those before", async () => {
  const throttle = new Throttle(() => 1000);
  const started = performance.now();
  await Promise.all([100, 100, 1].map((bytes) => throttle.take(bytes)));
  assert.ok(performance.now() - started >= 195);
});
