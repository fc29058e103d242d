import assert from "node:assert/strict";
import { INITIAL_STATE } from "./envoy.ts";
import { convergenceOf } from "./status.ts";

Deno.test("an envoy is offline after 2.5 intervals or observed cycles, and never under 30 s", () => {
  for (
    const [intervalMs, cycleMs, threshold] of [[1000, 1000, 30_000], [60_000, 0, 150_000], [
      1000,
      20_000,
      50_000,
    ]]
  ) {
    const envoy = { ...INITIAL_STATE, lastSeen: 0, cycleMs, lastRun: { status: "converged" } };
    assert.equal(convergenceOf(envoy, { now: threshold, intervalMs }), "converged");
    assert.equal(convergenceOf(envoy, { now: threshold + 1, intervalMs }), "offline");
  }
});
