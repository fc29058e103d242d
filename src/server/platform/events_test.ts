import assert from "node:assert/strict";
import { Scratch } from "../../../scripts/fleet/mod.ts";
import { createLog } from "../../lib/log.ts";
import { Database } from "./database/database.ts";
import { Events, eventsMigrations } from "./events.ts";

Deno.test("a condition is told once, and once more when it clears", async () => {
  await using scratch = new Scratch();
  let now = 1;
  const [clock, log] = [() => now++, createLog({ write() {} })];
  const migrations = [eventsMigrations];
  using db = new Database({ path: scratch.path("db"), migrations, readers: 1, clock, log });
  const events = new Events(db, clock);
  const heard = [];
  events.subscribe((tx, { state, summary, since }) => {
    tx.afterCommit(() => heard.push([state, summary, since]));
  });
  const envoy = { id: "e1", hostname: "web-1", publicKey: "not to be kept" };
  const stale = { type: "envoy.stale", key: "e1", summary: "silent", envoy };

  assert.throws(() =>
    db.write((tx) => {
      events.raise(tx, stale);
      throw new Error("undone");
    })
  );
  assert.equal(events.keysOf("envoy.stale").size, 0);

  db.write((tx) => events.clear(tx, stale));
  db.write((tx) => events.raise(tx, stale));
  db.write((tx) => events.raise(tx, { ...stale, summary: "still silent" }));
  const [{ since, ...standing }] = events.standing(10).conditions;
  assert.deepEqual(standing, { ...stale, envoy: { id: "e1", hostname: "web-1" } });
  db.write((tx) => events.clearEnvoy(tx, "e1", "revoked"));
  db.write((tx) => events.clear(tx, stale));
  assert.deepEqual(heard, [["raised", "silent", since], ["cleared", "revoked", since]]);
});
