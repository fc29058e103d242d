import assert from "node:assert/strict";
import { Scratch } from "../../../../scripts/fleet/mod.ts";
import { DAY, HOUR } from "../../../lib/duration.ts";
import { Database } from "../../platform/database/database.ts";
import { announceDrift } from "./drift.ts";
import { History } from "./history.ts";
import { complianceMigrations, pruneDays } from "./store.ts";

Deno.test("each day keeps its last snapshot until it is too old, and today is the present", async () => {
  using scratch = new Scratch();
  let [now, total] = [0, 0];
  const clock = () => now;
  using db = new Database({
    path: scratch.path("db"),
    migrations: [complianceMigrations],
    readers: 1,
    clock,
    log: console,
  });
  const summary = () => ({ slug: "own", total, counts: {} });
  const history = new History({
    db,
    sample: () => ({ recorded_at: new Date(now).toISOString(), total }),
    summaries: () => Promise.resolve([summary()]),
    clock,
  });
  for (now of [0, DAY, DAY + HOUR, 2 * DAY, 4 * DAY]) {
    total++;
    await history.record();
  }
  assert.equal(db.write((tx) => pruneDays(tx, now - 3 * DAY)), 2);
  total = 9;
  assert.deepEqual(history.convergenceSince(0).map((day) => day.total), [3, 4, 9]);
  assert.deepEqual(history.ofFramework(summary(), 3).map((day) => [day.date, day.total]), [[
    "1970-01-03",
    4,
  ], ["1970-01-05", 9]]);
});

Deno.test("corrected drift is told once, and only for a configcrate that is evidence", () => {
  const tags = new Map([["ssh", [{ framework: "soc2", control_id: "CC6.1" }]]]);
  const told = (configcrate, streak) => {
    const summaries = [];
    const emit = (_, { summary, details }) => {
      // In drift.detected, `corrected` is a list, and a name has one type in all events.
      assert.deepEqual([details.outcome, details.corrected], ["corrected", undefined]);
      summaries.push(summary);
    };
    const events = { emit, clear() {} };
    const report = { resources: [{ configcrate, name: "a", action: "updated", streak }] };
    announceDrift(undefined, events, { envoy: { hostname: "web-1" }, report, tags });
    return summaries;
  };
  assert.deepEqual(told("ssh", 1), [
    "web-1 corrected drift in ssh, which is evidence for soc2 CC6.1",
  ]);
  assert.deepEqual([told("ssh", 2), told("ssh", undefined), told("motd", 1)], [[], [], []]);
});
