import assert from "node:assert/strict";
import { Scratch } from "../../../../scripts/fleet/mod.ts";
import { MusterError } from "../../../lib/errors.ts";
import { createLog } from "../../../lib/log.ts";
import { Database } from "../../platform/database/database.ts";
import { Scheduler } from "./scheduler.ts";
import { allEntries, listFirings, schedulesMigrations } from "./store.ts";

Deno.test("a firing keeps its zone's time, and one that cannot start is skipped and recorded", async () => {
  using scratch = new Scratch();
  let now = Date.parse("2030-03-29T12:00Z");
  const clock = () => now;
  const log = createLog({ write() {} });
  using db = new Database({
    path: scratch.path("db"),
    migrations: [schedulesMigrations],
    readers: 1,
    clock,
    log,
  });
  const schedule = { cron: "30 2 * * *", timezone: "Europe/Berlin" };
  const edition = { tasks: new Map([["backup", { schedule }]]), workflows: new Map() };
  let [started, running, refusal] = [0];
  const task = {
    prepare: () => refusal ? Promise.reject(refusal) : Promise.resolve(() => `run-${++started}`),
    runningAs: () => running,
  };
  const restart = () =>
    new Scheduler({ db, clock, starters: { task }, catalog: { current: () => edition } });
  let scheduler = restart();
  const at = async (time, { restarted } = {}) => {
    now = Date.parse(time);
    if (restarted) scheduler = restart();
    for (let tick = 0; tick < 3; tick++) await scheduler.tick();
  };
  const next = () => new Date(allEntries(db)[0].next_at).toISOString().slice(0, 16);

  await scheduler.tick();
  await at("2030-03-30T01:30:01Z");
  await at("2030-03-30T01:30:02Z", { restarted: true });
  assert.equal(next(), "2030-03-31T01:00", "02:30 is skipped that day, so it fires at 03:00");
  running = "run-1";
  await at("2030-03-31T01:00Z");
  [running, refusal] = [undefined, new MusterError("invalid", "it matches no envoy")];
  await at("2030-04-01T00:30Z");
  refusal = undefined;
  await at("2030-04-02T00:30:05Z", { restarted: true });
  await at("2030-10-27T00:30Z");
  await at("2030-10-27T01:30Z");
  assert.equal(next(), "2030-10-28T01:30", "02:30 came twice that day, and fired once");

  assert.deepEqual(
    listFirings(db, { limit: 20 }).reverse().map(({ outcome, reason }) => `${outcome} ${reason}`),
    [
      "started ",
      "overlapped an earlier run had not ended",
      "refused it matches no envoy",
      "missed the server was away for 1 firing",
      "missed the server was away for 207 firings",
      "started ",
    ],
  );
  assert.equal(started, 2);
  assert.equal(
    db.all("SELECT 1 FROM audit_log WHERE event_type = 'task.schedule_skipped'").length,
    4,
  );
});
