import assert from "node:assert/strict";
import { Scratch } from "../../../../scripts/fleet/mod.ts";
import { createLog } from "../../../lib/log.ts";
import { entryHash } from "../../../contract/audit_hash.ts";
import { verifyChain } from "../audit/queries.ts";
import { SYSTEM } from "../caller.ts";
import { databaseSettings } from "../settings/database.ts";
import { Database } from "./database.ts";
import { openDatabase } from "./open.ts";

const NOTES = ["CREATE TABLE notes (text TEXT) STRICT"];

function open(scratch, steps = NOTES) {
  const migrations = [{ owner: "notes", steps }];
  const log = createLog({ write() {} });
  return new Database({ path: scratch.path("db"), migrations, readers: 0, clock: Date.now, log });
}

function fill(db) {
  for (let n = 1; n <= 5; n++) db.write((tx) => tx.audit(SYSTEM, "test", `entry ${n} \0 \ud800`));
}

for (
  const [what, sql, firstBroken, error] of [
    ...["timestamp", "event_type", "actor", "source", "summary", "payload", "prev_hash", "hash"]
      .map((column) => [
        `an edited ${column}`,
        `UPDATE audit_log SET ${column} = 'x' WHERE id = 3`,
        3,
        /edited/,
      ]),
    ["a removed first row", "DELETE FROM audit_log WHERE id = 1", 1, /entry 1 is missing/],
    ["a removed row", "DELETE FROM audit_log WHERE id = 3", 3, /entry 3 is missing/],
    [
      "two swapped rows",
      "UPDATE audit_log SET id = -id WHERE id IN (2, 3); UPDATE audit_log SET id = 5 + id WHERE id < 0",
      2,
      /moved/,
    ],
    [
      "rows cut off the end",
      "DELETE FROM audit_log WHERE id > 3",
      4,
      /4 to 5 are missing from the end/,
    ],
    ["an emptied table", "DELETE FROM audit_log", 1, /1 to 5 are missing/],
  ]
) {
  Deno.test(`verify finds ${what}`, async () => {
    using scratch = new Scratch();
    using db = open(scratch);
    fill(db);
    assert.equal((await verifyChain(db)).valid, true);
    db.write((tx) => sql.split(";").forEach((statement) => tx.run(statement)));
    const verdict = await verifyChain(db);
    assert.deepEqual([verdict.valid, verdict.first_broken], [false, firstBroken]);
    assert.match(verdict.error, error);
  });
}

Deno.test("verify finds a last row that was rewritten with a fitting hash", async () => {
  using scratch = new Scratch();
  using db = open(scratch);
  fill(db);
  const forged = { ...db.get("SELECT * FROM audit_log WHERE id = 5"), summary: "innocent" };
  db.write((tx) =>
    tx.run("UPDATE audit_log SET summary = 'innocent', hash = ? WHERE id = 5", entryHash(forged))
  );
  assert.match((await verifyChain(db)).error, /rewritten/);
  fill(db);
  assert.equal((await verifyChain(db)).valid, false);
});

Deno.test("a head that lags after a crash is no fault, and a lost one is on the record", async () => {
  using scratch = new Scratch();
  let early;
  {
    using db = open(scratch);
    fill(db);
    early = scratch.read("db.audit-head");
    fill(db);
  }
  scratch.write({ "db.audit-head": early });
  {
    using db = open(scratch);
    fill(db);
    assert.deepEqual([(await verifyChain(db)).valid, (await verifyChain(db)).warnings], [true, []]);
  }
  Deno.removeSync(scratch.path("db.audit-head"));
  using db = open(scratch);
  assert.match((await verifyChain(db)).warnings[0], /before 16 could have been cut off/);
});

Deno.test("a change, its audit entry and its callbacks stand or fall together", async () => {
  using scratch = new Scratch();
  using db = open(scratch);
  const called = [];
  const note = (text, fail) =>
    db.write((tx) => {
      tx.run("INSERT INTO notes VALUES (?)", text);
      tx.audit(SYSTEM, "note", text);
      tx.afterCommit(() => called.push(text));
      if (fail) throw new Error("no");
    });
  assert.throws(() => note("alone", true));
  db.write(() => {
    note("kept");
    assert.throws(() => note("nested", true));
    assert.deepEqual(called, []);
  });
  assert.deepEqual([called, db.all("SELECT * FROM notes").map((row) => row.text)], [["kept"], [
    "kept",
  ]]);
  const { valid, entry_count } = await verifyChain(db);
  assert.deepEqual([valid, entry_count], [true, 1]);
});

Deno.test("migrations run once, whole or not at all, and a newer database is left untouched", () => {
  using scratch = new Scratch();
  const second = [...NOTES, "ALTER TABLE notes ADD size INTEGER"];
  open(scratch)[Symbol.dispose]();
  assert.throws(() => open(scratch, [...second, "NONSENSE"]), /cannot open the database/);
  {
    using db = open(scratch, second);
    assert.equal(db.get("PRAGMA journal_mode").journal_mode, "wal");
  }
  const before = Deno.readFileSync(scratch.path("db"));
  assert.throws(() => open(scratch), /newer Muster.*version 2.*knows 1/);
  assert.deepEqual(Deno.readFileSync(scratch.path("db")), before);
});

Deno.test("no more long reads run at once than there are connections", async () => {
  using scratch = new Scratch();
  const database = databaseSettings.parse({ dsn: "db", max_open_conns: 2 });
  using db = openDatabase({ root: scratch.root, settings: { database } }, {
    migrations: [],
    clock: Date.now,
    log: createLog({ write() {} }),
  });
  let [now, most] = [0, 0];
  const read = async () => {
    most = Math.max(most, ++now);
    await new Promise((resolve) => setTimeout(resolve));
    now--;
  };
  await Promise.all([1, 2, 3, 4, 5].map(() => db.snapshot(read)));
  assert.equal(most, 2);
});
