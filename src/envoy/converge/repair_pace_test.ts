import assert from "node:assert/strict";
import { RepairPace } from "./repair_pace.ts";

function repairs(pace, ...rounds) {
  return rounds.map((changed) => {
    pace.note({ checked: new Set(["conf"]), changed: new Set(changed) }, {
      now: 0,
      longestMs: 5000,
    });
    return pace.waitFor("conf", 0);
  });
}

Deno.test("a repair that keeps undoing itself waits longer each time, and holds up no other", () => {
  const [pace, both] = [new RepairPace(), ["conf", "restart"]];
  assert.deepEqual(repairs(pace, ...Array(7).fill(both)), [0, 0, 0, 1000, 2000, 4000, 5000]);
  assert.equal(pace.waitFor("other", 0), 0);
  assert.deepEqual(repairs(pace, [], both, [], both, [], both, [], both), Array(8).fill(0));
});

Deno.test("after a burst, repairs come twice a second", () => {
  assert.deepEqual(repairs(new RepairPace(), ...Array(62).fill(["conf"])).slice(59), [
    0,
    500,
    1000,
  ]);
});
