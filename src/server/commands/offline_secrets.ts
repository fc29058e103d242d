import { timestamp } from "../../lib/clock.ts";
import { tryLock } from "../../lib/lock_file.ts";
import { AuditBacklog, SecretsDesk } from "../features/secrets/mod.ts";
import { folderLockPath } from "../platform/folder_lock.ts";
import { LOCAL_ADMIN } from "../platform/local_admin.ts";
import { SettingsFile } from "../platform/settings/load.ts";

/**
 * The secrets in a server's folder, unless a server is running there. `server.yaml` may need one
 * before the server can start. The folder stays locked until this process ends.
 */
export async function offlineSecrets(root: string): Promise<SecretsDesk | undefined> {
  const lock = tryLock(folderLockPath(root));
  if (!lock) return undefined;
  addEventListener("unload", () => lock[Symbol.dispose]());
  const file = SettingsFile.of(root);
  const backlog = new AuditBacklog(root);
  return new SecretsDesk({
    backend: await file.openBackend(),
    clock: Date.now,
    record: (eventType, summary, payload = {}) =>
      backlog.add({
        actor: LOCAL_ADMIN,
        at: timestamp(Date.now()),
        eventType,
        summary,
        payload: { ...payload },
      }),
    inUse: (path) => file.ownSecrets.has(path),
    changed: () => Promise.resolve(0),
    closed: () => Promise.resolve(),
    problem: () => "",
  });
}
