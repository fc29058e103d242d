import assert from "node:assert/strict";
import { Scratch } from "../../../../scripts/fleet/mod.ts";
import { createLog } from "../../../lib/log.ts";
import { Database } from "../../platform/database/database.ts";
import { notificationsSettings } from "../../platform/settings/smtp.ts";
import { Lane } from "./lane.ts";
import { notificationsMigrations } from "./store.ts";

Deno.test("events wait for notifications.gather, and after a summary for burst_window", async () => {
  using scratch = new Scratch();
  let now = 1000;
  const deps = { clock: () => now, log: createLog({ write() {} }) };
  const migrations = [notificationsMigrations];
  using db = new Database({ ...deps, path: scratch.path("db"), migrations, readers: 1 });
  const limits = notificationsSettings.parse({ gather: "7s", burst: 1, burst_window: "40s" });
  const sent = [];
  const channel = { batch: "summary", send: (events) => void sent.push(events.length) };
  const lane = new Lane({ name: "people", channel }, { ...deps, db, limits });
  const add = () => db.write((tx) => lane.add(tx, { type: "run.failure" }));
  const step = () => lane.step(new AbortController().signal);

  add();
  add();
  assert.deepEqual([await step(), sent], [7000, []]);
  now += 7000;
  await step();
  add();
  assert.deepEqual([await step(), sent], [40_000, [2]]);
});
