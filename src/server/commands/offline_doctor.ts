/** Doctor for a server that does not answer: each step of a start, tried without starting. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type CheckResult, type Diagnosis, diagnosisOf } from "../../contract/doctor.ts";
import { SETTINGS_FILE } from "../../contract/local_access.ts";
import { MINUTE } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { lockHolder } from "../../lib/lock_file.ts";
import { MIGRATIONS } from "../app.ts";
import { findLitestream } from "../features/backup/mod.ts";
import { judgeDisk, judgeSecrets, judgeTls } from "../features/doctor/mod.ts";
import { auditMigrations } from "../platform/audit/chain.ts";
import { type Check, fail, type Finding, pass, runCheck, skip } from "../platform/checks.ts";
import { Connection } from "../platform/database/connection.ts";
import { refuseIfNewer } from "../platform/database/migrations.ts";
import { refuseIfDatabaseIsLost } from "../platform/database/open.ts";
import { folderLockPath } from "../platform/folder_lock.ts";
import { listenOn } from "../platform/listen.ts";
import { readIdentity } from "../platform/pki/identity.ts";
import { loadSigningKeys } from "../platform/pki/signing_keys.ts";
import { SettingsFile, type Setup } from "../platform/settings/load.ts";
import { passphraseFrom } from "./passphrase.ts";

/** `silence` is why the server gave no answer. */
export async function offlineDoctor(root: string, silence: string): Promise<Diagnosis> {
  const holder = lockHolder(folderLockPath(root));
  const results: CheckResult[] = [];
  const check = async (name: string, run: Check["run"]): Promise<void> => {
    results.push(await runCheck({ name, scope: "server", run }, 10 * MINUTE));
  };
  await check(
    "server",
    () =>
      holder === undefined
        ? fail(
          "the server is not running",
          'Put right whatever fails below, and run "muster server".',
        )
        : fail(`the server is process ${holder}, and ${silence}`, "See its log, or restart it."),
  );

  const loaded = Promise.try(() =>
    SettingsFile.of(root)
      .load(passphraseFrom({}))
  );
  await check("settings", () => loaded.then(() => pass(`${SETTINGS_FILE} is sound`)));
  const setup = await loaded.catch(() => undefined);
  if (!setup) return diagnosisOf(results);

  await check("database", () => judgeDatabase(setup));
  await check("tls", () => judgeTls(readIdentity(setup), setup.settings, Date.now()));
  await check("keys", () => loadSigningKeys(root) && pass("the signing keys are sound"));
  await check("secrets", () => judgeSecrets(setup.secretBackend));
  await check(
    "ports",
    () => holder === undefined ? judgePorts(setup) : skip("the server has them"),
  );
  if (setup.settings.backup.url) await check("backup", () => pass(`found ${findLitestream()}`));
  return diagnosisOf(results);
}

async function judgeDatabase({ root, settings }: Setup): Promise<Finding> {
  const path = resolve(root, settings.database.dsn);
  refuseIfDatabaseIsLost(root, path);
  if (!existsSync(path)) return pass("the first start will make it");
  const damaged = (why: string): Finding =>
    fail(`${path} cannot be used: ${why}`, 'See to its owner, or use "muster backup restore".');
  let connection: Connection | undefined;
  try {
    Deno.openSync(path, { write: true }).close();
    connection = new Connection(path, { readOnly: true });
    const { quick_check } = connection.get<{ quick_check: string }>("PRAGMA quick_check(1)")!;
    if (quick_check !== "ok") return damaged(quick_check);
  } catch (error) {
    connection?.close();
    return damaged(describeError(error));
  }
  try {
    refuseIfNewer(connection, [auditMigrations, ...MIGRATIONS]);
  } finally {
    connection.close();
  }
  return await judgeDisk(path);
}

async function judgePorts({ settings: { server } }: Setup): Promise<Finding> {
  using held = new DisposableStack();
  for (const key of ["api_listen", "grpc_listen"] as const) {
    const { port } = server[key];
    held.use(
      await listenOn(server[key], `server.${key}`, (hostname) => Deno.listen({ hostname, port })),
    );
  }
  return pass("both are free");
}
