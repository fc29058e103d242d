import assert from "node:assert/strict";
import { formatDuration, parseDuration } from "./duration.ts";
import { backoff, jitter, nextTurn } from "./timers.ts";

Deno.test("backoff doubles to its cap, and jitter spreads both ways", () => {
  const waits = (luck) =>
    [0, 1, 2, 5000].map((n) => backoff(n, { firstMs: 100, longestMs: 1000 }, () => luck));
  assert.deepEqual([waits(1), waits(0)], [[100, 200, 400, 1000], [25, 50, 100, 250]]);
  assert.deepEqual([0, 0.5, 1].map((luck) => jitter(1000, 20, () => luck)), [800, 1000, 1200]);
});

Deno.test("durations read and print in the usual units", () => {
  assert.deepEqual(["0", "250ms", "1h30m", "1.5s", "7d"].map(parseDuration), [
    0,
    250,
    5_400_000,
    1500,
    604_800_000,
  ]);
  for (const text of ["", "5", "-1s", "1x", "s", "1mo", "999y"]) {
    assert.equal(parseDuration(text), undefined, text);
  }
  assert.deepEqual([120, 45_000, 5_400_000, 86_401_000].map(formatDuration), [
    "120ms",
    "45s",
    "1h30m",
    "1d",
  ]);
});

Deno.test("bytes that have arrived are read within a few turns of long work", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  using near = await Deno.connect(listener.addr);
  using far = await listener.accept();
  let [heard, turns] = [false, 0];
  far.read(new Uint8Array(1)).then(() => heard = true);
  await nextTurn();
  await near.write(Uint8Array.of(1));
  for (; !heard; turns++, await nextTurn()) {
    for (const end = performance.now() + 5; performance.now() < end;) continue;
  }
  assert.ok(turns < 15, `${turns} turns`);
});
