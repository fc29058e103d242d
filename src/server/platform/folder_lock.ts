import { join } from "node:path";
import { MusterError } from "../../lib/errors.ts";
import { lockHolder, tryLock } from "../../lib/lock_file.ts";

/** Whoever works on a server's folder holds the lock on this file. */
export function folderLockPath(root: string): string {
  return join(root, "server.lock");
}

export function lockFolder(root: string): Disposable {
  const path = folderLockPath(root);
  const lock = tryLock(path);
  if (lock) return lock;
  throw new MusterError(
    "conflict",
    `another server, process ${lockHolder(path)}, is already running on ${root}`,
  );
}
