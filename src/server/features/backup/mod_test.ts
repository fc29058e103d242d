import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { globSync } from "node:fs";
import { lacks, Scratch, until } from "../../../../tests/support/mod.ts";
import { backupApi } from "../../../contract/backup.ts";
import { newIdentity } from "../../../lib/age.ts";
import { sha256 } from "../../../lib/digest.ts";
import { HOUR, MINUTE } from "../../../lib/duration.ts";
import { createLog } from "../../../lib/log.ts";
import { Database } from "../../platform/database/database.ts";
import { Metrics } from "../../platform/metrics.ts";
import { backupSettings } from "../../platform/settings/backup.ts";
import { createBackup } from "./mod.ts";

const deps = { clock: Date.now, log: createLog({ write() {} }) };

function backupsIn({ root }, given, more) {
  const settings = { backup: backupSettings.parse(given) };
  return createBackup({ ...deps, root, settings, metrics: new Metrics(), ...more });
}

const statusOf = ({ routes }) =>
  routes.find(({ route }) => route === backupApi.backupStatus).respond();

async function replicaIn(scratch) {
  const { recipient } = await newIdentity();
  return { url: `file://${scratch.path("replica")}`, recovery_recipient: recipient };
}

function running(backups) {
  const stop = new AbortController();
  const ended = backups.run(stop.signal);
  return { [Symbol.asyncDispose]: () => (stop.abort(), ended) };
}

const openDatabase = (scratch) =>
  new Database({ ...deps, path: scratch.path("db"), migrations: [], readers: 1 });

Deno.test("snapshots are those in backup.dir", () => {
  using scratch = new Scratch();
  const name = "muster-backup-20300101T000000.000Z.tar.gz";
  scratch.write({ [`backups/${name}`]: "", [`vault/${name}`]: "" });
  const { snapshots } = statusOf(backupsIn(scratch, { dir: "vault" }));
  assert.deepEqual(snapshots.map(({ path }) => path), [scratch.path("vault", name)]);
});

Deno.test("Litestream runs with backup.retention and sync_interval", {
  ignore: lacks("litestream"),
}, async () => {
  using scratch = new Scratch();
  using db = openDatabase(scratch);
  const given = { url: `file://${scratch.path("replica")}`, retention: "2h", sync_interval: "3s" };
  await using _running = running(backupsIn(scratch, given, { db }));
  await until("it has taken them", () => Deno.statSync(scratch.path(".litestream/control.sock")));
  const { dbs: [{ replica }], snapshot } = JSON.parse(scratch.read(".litestream/config.yml"));
  assert.deepEqual([replica["sync-interval"], snapshot.retention], ["3000ms", "7200000ms"]);
});

Deno.test("a file's old content leaves the replica after backup.retention", {
  ignore: lacks("litestream"),
}, async () => {
  using scratch = new Scratch();
  using db = openDatabase(scratch);
  let [now, bytes] = [Date.UTC(2030, 0), Buffer.from("old")];
  const holdings = {
    listDigested: () => [{ place: "a", path: "", bytes, size: 3, sha256: sha256(bytes) }],
  };
  const given = { ...await replicaIn(scratch), retention: "2h" };
  const backups = backupsIn(scratch, given, { db, holdings, clock: () => now });
  await using _running = running(backups);
  const objectsAfter = async (ms) => {
    now += ms;
    await until(
      "it has synced",
      () => Date.parse(statusOf(backups).replica.files_synced_at) === now,
    );
    return globSync("replica/files/objects/*", { cwd: scratch.root }).length;
  };
  assert.equal(await objectsAfter(0), 1);
  bytes = Buffer.from("new");
  assert.deepEqual([await objectsAfter(MINUTE), await objectsAfter(HOUR)], [2, 2]);
  assert.equal(await objectsAfter(2 * HOUR), 1);
});

Deno.test("how far a replica may lag before doctor warns follows backup.sync_interval", async () => {
  using scratch = new Scratch();
  for (const [sync_interval, status] of [["1s", "warn"], ["10m", "pass"]]) {
    let now = 0;
    const given = { ...await replicaIn(scratch), sync_interval };
    const { checks } = backupsIn(scratch, given, { db: { commits: { all: 1 } }, clock: () => now });
    now += 5 * MINUTE;
    assert.equal(checks[0].run().status, status);
  }
});
