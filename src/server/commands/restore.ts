/** Making a server's folder from a backup or a replica. */
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { givenTime } from "../../contract/fields.ts";
import { SETTINGS_FILE } from "../../contract/local_access.ts";
import { decrypterFor, type Transform } from "../../lib/age.ts";
import { syncFolder, writeAtomic } from "../../lib/atomic_file.ts";
import { editDocument } from "../../lib/document/editor.ts";
import { yamlSyntax } from "../../lib/document/yaml.ts";
import { describeError, MusterError, unlessMissing } from "../../lib/errors.ts";
import { createLog } from "../../lib/log.ts";
import { misuse } from "../../lib/prompts.ts";
import { readableShellWord } from "../../lib/shell_word.ts";
import { paint, print, printJson, warn } from "../../lib/terminal.ts";
import { count, decodeText, listSome } from "../../lib/text.ts";
import { MIGRATIONS } from "../app.ts";
import {
  fetchKit,
  Litestream,
  type Manifest,
  openStore,
  siteOf,
  unpackBackup,
} from "../features/backup/mod.ts";
import { GENESIS, headBytes } from "../platform/audit/head_file.ts";
import { verifyChain } from "../platform/audit/queries.ts";
import { Connection } from "../platform/database/connection.ts";
import { auditHeadPath, Database } from "../platform/database/database.ts";
import { JOBS } from "../platform/database/jobs.ts";
import { inheritanceFile } from "../platform/inheritance.ts";
import { keysOf } from "../platform/kept.ts";
import { LOCAL_ADMIN } from "../platform/local_admin.ts";
import { loadSigningKeys } from "../platform/pki/signing_keys.ts";
import { REPLICA_URL } from "../platform/settings/backup.ts";

const STAGING = ".restoring";

export interface RestoreOptions {
  identity?: string;
  endpoint?: string;
  region: string;
  at?: string;
  json?: boolean;
}

interface Findings {
  /** The time of the last entry in its audit chain. */
  as_of: string;
  files: number;
  audit_entries: number;
  /** Why the chain does not verify, or empty. */
  audit_error: string;
  moved: Manifest["moved"];
}

/** The folder gets nothing until all has been verified, and `server.yaml` comes last. */
export async function restore(source: string, dir: string, options: RestoreOptions): Promise<void> {
  const folder = resolve(dir);
  const present = unlessMissing(() => readdirSync(folder));
  const held = present?.filter((name) => name !== "lost+found").sort() ?? [];
  if (held.length > 0) {
    throw new MusterError("conflict", `${folder} is not empty: it holds ${listSome(held, 3)}`, {
      hint: held.join() === STAGING
        ? "That is from another restore. If none is running, delete it."
        : "Nothing is overwritten. Restore into a new folder, or move this one away.",
    });
  }
  let made = folder;
  while (!existsSync(dirname(made))) made = dirname(made);
  // Inside it, since it may be a disk of its own. A second restore cannot make this folder too.
  const staging = join(folder, STAGING);
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  Deno.mkdirSync(staging, { mode: 0o700 });
  const findings = await unpackVerified(source, staging, options).catch((error) => {
    rmSync(present ? staging : made, { recursive: true });
    throw error;
  });
  inheritanceFile(staging).write({
    event: "backup.restore",
    actor: { name: LOCAL_ADMIN, source: "" },
    summary: `from ${source}, as of ${findings.as_of}`,
  });
  const last = (name: string): number => Number(name === SETTINGS_FILE);
  for (const name of readdirSync(staging).sort((a, b) => last(a) - last(b))) {
    Deno.renameSync(join(staging, name), join(folder, name));
  }
  Deno.removeSync(staging);
  syncFolder(folder);

  if (options.json) return printJson({ folder, ...findings });
  report(`Restored ${folder}`, findings);
  for (const [key, path] of Object.entries(findings.moved)) print(`${key} is now ${path}.`);
  print(
    "\nMake sure that the old server is off and that hosts reach this one by its name. Then:\n",
  );
  print(paint("bold", `  cd ${readableShellWord(folder)} && muster server`));
}

/** A restore into a temporary folder. */
export async function verify(source: string, options: RestoreOptions): Promise<void> {
  const scratch = await Deno.makeTempDir({ prefix: "muster-verify-" });
  try {
    const findings = await unpackVerified(source, scratch, options);
    if (options.json) printJson(findings);
    else report("It is whole", findings);
    if (findings.audit_error) Deno.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function report(outcome: string, { as_of, files, audit_entries, audit_error }: Findings): void {
  const entries = count(audit_entries, "audit entry", "audit entries");
  print(`${outcome}: the database as of ${as_of}, with ${entries}, and ${count(files, "file")}.`);
  if (audit_error) {
    warn(`its audit chain is broken: ${audit_error}`);
  }
}

async function unpackVerified(
  source: string,
  folder: string,
  options: RestoreOptions,
): Promise<Findings> {
  const decrypt = options.identity ? await keyIn(options.identity) : undefined;
  const isReplica = /^\w+:\/\//.test(source);
  if (!isReplica && (options.at || options.endpoint)) {
    throw misuse("--at and --endpoint are for a replica, such as s3://BUCKET/PREFIX.");
  }
  const manifest = isReplica
    ? await fetchReplica({ ...options, url: source }, folder, decrypt)
    : await unpackBackup(source, folder, decrypt);
  const path = join(folder, manifest.database);
  const { status } = JOBS.checkIntegrity(path);
  if (status !== "ok") throw new MusterError("invalid", `its database is damaged: ${status}`);
  loadSigningKeys(folder);
  repoint(join(folder, SETTINGS_FILE), manifest.moved);

  const log = createLog({ level: "error" });
  using db = new Database({ path, migrations: MIGRATIONS, readers: 1, clock: Date.now, log });
  const { entry_count, error } = await verifyChain(db);
  const last = db.get<{ timestamp: string }>(
    "SELECT timestamp FROM audit_log ORDER BY id DESC LIMIT 1",
  );
  return {
    as_of: last?.timestamp ?? manifest.created_at,
    files: manifest.files.length,
    audit_entries: entry_count,
    audit_error: error,
    moved: manifest.moved,
  };
}

async function fetchReplica(
  options: RestoreOptions & { url: string },
  folder: string,
  decrypt: Transform | undefined,
): Promise<Manifest> {
  if (!REPLICA_URL.test(options.url)) throw misuse("Give s3://BUCKET/PREFIX or file:///FOLDER.");
  if (!decrypt) throw misuse("A replica needs the recovery key: give its file with --identity.");
  if (options.at && !givenTime.safeParse(options.at).success) {
    throw misuse("Give --at an RFC 3339 time, such as 2030-01-31T18:00:00Z.");
  }
  const at = options.at ? Date.parse(options.at) : undefined;
  const [site, work] = [siteOf(options), join(folder, ".litestream")];
  // The database first, so that the files include all that it names.
  const fetched = join(work, "muster.db");
  const store = openStore(site);
  if (!await store.get("owner")) {
    throw new MusterError("notFound", `${options.url} holds no replica`);
  }
  await new Litestream(site, fetched, work).restore(at);
  const manifest = await fetchKit(store, folder, { decrypt, at: at ?? Infinity });
  const path = join(folder, manifest.database);
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.renameSync(fetched, path);
  Deno.chmodSync(path, 0o600);
  rmSync(work, { recursive: true });
  // A replica is a little behind by its nature, so its chain ends wherever it ends.
  using db = new Connection(path, { readOnly: false });
  const head = db.get<typeof GENESIS>("SELECT id, hash FROM audit_log ORDER BY id DESC LIMIT 1");
  writeAtomic(auditHeadPath(path), headBytes(head ?? GENESIS));
  return manifest;
}

/** Changes those settings, and leaves the rest of the file as it was written. */
function repoint(path: string, moved: Manifest["moved"]): void {
  let text = decodeText(Deno.readFileSync(path));
  for (const [key, value] of Object.entries(moved)) {
    text = editDocument(yamlSyntax, text, { path: keysOf(key), value });
    writeAtomic(path, text);
  }
}

async function keyIn(path: string): Promise<Transform> {
  try {
    return await decrypterFor(decodeText(Deno.readFileSync(path)));
  } catch (cause) {
    throw new MusterError("invalid", `cannot use ${path} (--identity): ${describeError(cause)}`);
  }
}
