import assert from "node:assert/strict";
import { Directory } from "./directory.ts";
import { Origin } from "./origin.ts";

Deno.test("the server sends a chunk again only when peers cannot", async () => {
  let now = 0;
  const origin = new Origin(0, () => now);
  origin.sources.push(() => ({
    has: () => true,
    progress: () => 10,
    read: () => Promise.resolve(new Uint8Array(10)),
  }));
  const [a, b, c] = [1, 2, 3].map(() => ({ connected: true }));
  const sends = (envoy, urgency) =>
    origin.part(envoy, { id: "x", index: "0", urgency }).then(
      () => true,
      ({ status }) => (assert.equal(status, 409), false),
    );
  assert.deepEqual([await sends(a, "none"), await sends(b, "none"), await sends(b, "stalled")], [
    true,
    false,
    false,
  ]);
  now += 6000;
  assert.deepEqual(
    [await sends(b, "stalled"), await sends(c, "stalled"), await sends(c, "alone")],
    [true, false, true],
  );
  c.connected = false;
  assert.equal(await sends(a, "none"), true);
  assert.equal(origin.sentBytes, 40);
});

Deno.test("the directory gives only what has changed, also across a restart", () => {
  const peer = (id, port = 1) => ({ envoy_id: id, hostname: id, key: id, address: `h:${port}` });
  const directory = new Directory();
  for (const id of "abc") directory.set(id, peer(id));
  const { version: held } = directory;
  directory.set("a", undefined);
  directory.set("b", peer("b", 2));
  const { version, ...change } = directory.since(held);
  assert.deepEqual(change, { whole: false, peers: [peer("b", 2)], gone: ["a"] });
  const restarted = new Directory();
  for (const own of [peer("c"), peer("b", 2)]) restarted.set(own.envoy_id, own);
  assert.deepEqual(restarted.since(version), { version, whole: false, peers: [], gone: [] });
  assert.equal(restarted.since(held).whole, true);
});
