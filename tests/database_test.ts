import { DatabaseSync } from "node:sqlite";
import { assert, auditTypes, exits, motd, startFleet, until } from "./support/mod.ts";

Deno.test("database administration", async (t) => {
  await using fleet = await startFleet({ envoys: ["web-1"], tree: motd("a") });
  const { api, server } = fleet;

  await t.step("a query that never ends is cut off, and check-ins go on meanwhile", async () => {
    const sql =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
    let over = false;
    const query = assert.rejects(api.queryDatabase({ sql }), /cut off at 10s/)
      .finally(() => over = true);
    await until("the query has begun", async () => (await auditTypes(server)).includes("db.query"));
    const seen = async () => (await api.getEnvoy({ id: "web-1" })).lastSeen;
    const before = await seen();
    await until("the envoy checks in", async () => await seen() !== before);
    assert.equal(over, false);
    await query;
  });

  await t.step("the commands read, and refuse to write", async () => {
    await exits(server.cli(["db", "query", "SELECT hostname FROM envoys"]), 0, /hostname\nweb-1/);
    await assert.rejects(api.queryDatabase({ sql: "WITH x AS (SELECT 1) DELETE FROM envoys" }), {
      status: 403,
    });
    await exits(server.cli(["db", "integrity"]), 0, /is sound/);
    const stats = await api.databaseStats();
    assert.deepEqual([stats.driver, stats.tables.envoys, stats.page_size], ["sqlite3", 1, 4096]);
  });

  await t.step("pruning deletes old history alone, and a vacuum gives its space back", async () => {
    {
      using db = new DatabaseSync(server.path("muster.db"), { timeout: 10_000 });
      db.exec(
        `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000)
         INSERT INTO schedule_firings
         SELECT NULL, 'task', 'old', i, 'missed', hex(zeroblob(2000)), NULL, i FROM n`,
      );
    }
    const entries = (await api.verifyAudit()).entry_count;
    const { pruned } = await api.pruneDatabase();
    assert.deepEqual([pruned.firings, pruned.runs], [1000, 0]);
    const { before, after, reclaimed } = await api.vacuumDatabase();
    assert.ok(reclaimed > 4_000_000 && before - after === reclaimed);
    assert.ok(Deno.statSync(server.path("muster.db")).size < before - 3_000_000);
    await api.analyzeDatabase();
    const { rows } = await api.queryDatabase({ sql: "SELECT tbl FROM sqlite_stat1" });
    assert.ok(rows.some(({ tbl }) => tbl === "envoys"));
    const { status, pages_total, pages_written } = await api.checkpointDatabase();
    assert.ok(status === "ok" && pages_total > 0 && pages_written === pages_total);
    const verdict = await api.verifyAudit();
    assert.deepEqual([verdict.valid, verdict.entry_count], [true, entries + 5]);
    assert.equal((await api.databaseIntegrity()).ok, true);
  });
});
