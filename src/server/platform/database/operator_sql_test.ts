import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { aside } from "./aside.ts";
import { JOBS } from "./jobs.ts";

function sample() {
  const folder = Deno.makeTempDirSync();
  const path = `${folder}/a.db`;
  using db = new DatabaseSync(path);
  db.exec("CREATE TABLE t (id INTEGER PRIMARY KEY, up REFERENCES t); INSERT INTO t VALUES (1, 1)");
  return { folder, path, [Symbol.dispose]: () => Deno.removeSync(folder, { recursive: true }) };
}

const FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

Deno.test("no spelling of a write changes anything", () => {
  using made = sample();
  const { folder, path } = made;
  const before = Deno.readFileSync(path);
  for (
    const sql of [
      "DELETE FROM t",
      "  /* a */ -- b\n ; drop table t",
      "WITH x AS (SELECT 1) DELETE FROM t",
      "WITH x AS (SELECT 1) UPDATE t SET id = 2 RETURNING id",
      "REPLACE INTO t VALUES (2, 2)",
      "SELECT 1; DELETE FROM t",
      "SELECT 1; /* ; */ SELECT 2",
      `/**/VACUUM INTO '${folder}/out.db'`,
      `/**/ATTACH '${folder}/out.db' AS other`,
      "PRAGMA user_version = 3",
      "BEGIN EXCLUSIVE",
      "ANALYZE",
    ]
  ) assert.throws(() => JOBS.query(path, sql), { status: 403 }, sql);
  for (const sql of ["-- only", "SELEC 1", "SELECT load_extension('x')", "SELECT 1\0; x"]) {
    assert.throws(() => JOBS.query(path, sql), { status: 400 }, sql);
  }
  assert.deepEqual(Deno.readFileSync(path), before);
  assert.ok(!existsSync(`${folder}/out.db`));
});

Deno.test("a query's values arrive whole", () => {
  using made = sample();
  const sql = "-- é\nSELECT a.id, b.id, 'ü;' AS text, x'00ff' AS blob, 9007199254740993 AS big, " +
    "NULL AS none FROM t a, t b; -- done";
  assert.deepEqual(JOBS.query(made.path, sql).rows, [
    { id: 1, "id:2": 1, text: "ü;", blob: "00ff", big: "9007199254740993", none: null },
  ]);
  assert.deepEqual(JOBS.query(made.path, "SELECT id FROM t WHERE 0").columns, ["id"]);
});

Deno.test("a query is cut off at its limits of rows, size and time", async () => {
  using made = sample();
  const { count, truncated } = JOBS.query(made.path, `${FOR_EVER} SELECT i FROM n`);
  assert.deepEqual([count, truncated], [10_000, true]);
  assert.equal(JOBS.query(made.path, `${FOR_EVER} SELECT zeroblob(1e6) FROM n`).count, 8);
  await assert.rejects(
    aside("query", made.path, { argument: `${FOR_EVER} SELECT count(*) FROM n`, limitMs: 1000 }),
    /cut off at 1s/,
  );
});

Deno.test("the check of integrity names a row whose parent is missing", () => {
  using made = sample();
  using db = new DatabaseSync(made.path, { enableForeignKeyConstraints: false });
  db.exec("INSERT INTO t VALUES (2, 7)");
  const { ok, foreign_key_violations, foreign_key_details } = JOBS.checkIntegrity(made.path);
  assert.deepEqual([ok, foreign_key_violations], [false, 1]);
  assert.deepEqual({ ...foreign_key_details[0] }, { table: "t", rowid: 2, parent: "t" });
});
