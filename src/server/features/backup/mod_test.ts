import assert from "node:assert/strict";
import { lacks, Scratch, until } from "../../../../tests/support/mod.ts";
import { backupApi } from "../../../contract/backup.ts";
import { createLog } from "../../../lib/log.ts";
import { Database } from "../../platform/database/database.ts";
import { Metrics } from "../../platform/metrics.ts";
import { backupSettings } from "../../platform/settings/backup.ts";
import { createBackup } from "./mod.ts";

const deps = { clock: Date.now, log: createLog({ write() {} }) };

function backupsIn({ root }, given, db) {
  const settings = { backup: backupSettings.parse(given) };
  return createBackup({ ...deps, root, db, settings, metrics: new Metrics() });
}

Deno.test("snapshots are those in backup.dir", () => {
  using scratch = new Scratch();
  const name = "muster-backup-20300101T000000.000Z.tar.gz";
  scratch.write({ [`backups/${name}`]: "", [`vault/${name}`]: "" });
  const { respond } = backupsIn(scratch, { dir: "vault" }).routes
    .find(({ route }) => route === backupApi.backupStatus);
  assert.deepEqual(respond().snapshots.map(({ path }) => path), [scratch.path("vault", name)]);
});

Deno.test("Litestream runs with backup.retention and sync_interval", {
  ignore: lacks("litestream"),
}, async () => {
  using scratch = new Scratch();
  using db = new Database({ ...deps, path: scratch.path("db"), migrations: [], readers: 1 });
  const given = { url: `file://${scratch.path("replica")}`, retention: "2h", sync_interval: "3s" };
  const stop = new AbortController();
  const running = backupsIn(scratch, given, db).run(stop.signal);
  try {
    await until("it has taken them", () => Deno.statSync(scratch.path(".litestream/control.sock")));
    const { dbs: [{ replica }], snapshot } = JSON.parse(scratch.read(".litestream/config.yml"));
    assert.deepEqual([replica["sync-interval"], snapshot.retention], ["3000ms", "7200000ms"]);
  } finally {
    stop.abort();
    await running;
  }
});
