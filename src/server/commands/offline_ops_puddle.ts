import { resolve } from "node:path";
import { timestamp } from "../../lib/clock.ts";
import { lockHolder } from "../../lib/lock_file.ts";
import { askSecret, misuse } from "../../lib/prompts.ts";
import { OpsPuddle } from "../features/ops_puddle/mod.ts";
import { AuditBacklog } from "../features/secrets/mod.ts";
import { folderLockPath } from "../platform/folder_lock.ts";
import { LOCAL_ADMIN } from "../platform/local_admin.ts";
import { boltKey } from "../platform/pki/bolt_key.ts";
import { LocalStore } from "../platform/secrets/local_store.ts";
import { openBackend } from "../platform/secrets/open.ts";
import { SettingsFile } from "../platform/settings/load.ts";
import { secretsSettings } from "../platform/settings/secrets.ts";

interface Choices {
  keyFile?: string;
  secretsDir?: string;
  opsPuddleDir?: string;
  passphraseStdin?: boolean;
  /** Only its public file will be read. */
  publicOnly: boolean;
}

/**
 * The ops-puddle's folder itself, for a command that names folders or finds no server running.
 * Gives `undefined` where the server in `root` should be asked.
 */
export async function offlineOpsPuddle(
  root: string | undefined,
  { keyFile, secretsDir, opsPuddleDir, passphraseStdin, publicOnly }: Choices,
): Promise<OpsPuddle | undefined> {
  const named = keyFile ?? secretsDir ?? opsPuddleDir;
  if (!named && (!root || lockHolder(folderLockPath(root)))) return undefined;
  if (!root && !(opsPuddleDir && (publicOnly || keyFile && secretsDir))) {
    throw misuse("Outside a server's folder, give --key-file, --secrets-dir and --ops-puddle-dir.");
  }
  const own = root
    ? SettingsFile.of(root).stores()
    : { secrets: secretsSettings.parse({}), opsPuddleDir: "" };
  const folder = opsPuddleDir ? resolve(opsPuddleDir) : resolve(root!, own.opsPuddleDir);
  const secrets = {
    ...own.secrets,
    ...keyFile && { key_file: resolve(keyFile) },
    ...secretsDir && { secrets_dir: resolve(secretsDir) },
  };
  // Opening a store makes one where there is none, which looking must not.
  const backend = publicOnly
    ? new LocalStore(secrets.secrets_dir, secrets.key_file)
    : await openBackend(root ?? ".", secrets);
  if (!publicOnly && backend instanceof LocalStore && backend.hasPassphrase) {
    const flag = { name: "--passphrase-stdin", given: passphraseStdin };
    await backend.unlock(await askSecret("passphrase", flag));
  }
  return new OpsPuddle({
    folder,
    backend,
    ownKey: () => boltKey(root ?? folder).publicKey,
    caOf: () => undefined,
    record(eventType, summary, payload): void {
      const entry = { actor: LOCAL_ADMIN, at: timestamp(Date.now()), eventType, summary };
      if (root) new AuditBacklog(root).add({ ...entry, payload: { ...payload } });
    },
    clock: Date.now,
  });
}
