import { unlessMissing } from "./errors.ts";

/**
 * Takes an exclusive lock and writes our process id into it, or gives `undefined` when another
 * process holds it. The system lets go of the lock when its holder dies, however it dies.
 */
export function tryLock(path: string): Disposable | undefined {
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  if (!file.tryLockSync(true)) {
    file.close();
    return undefined;
  }
  file.truncateSync();
  file.writeSync(new TextEncoder().encode(`${Deno.pid}\n`));
  return file;
}

/** The id of the process that holds a lock, if one does. */
export function lockHolder(path: string): number | undefined {
  using file = unlessMissing(() => Deno.openSync(path));
  if (!file || file.tryLockSync(false)) return undefined;
  // Windows does not let others read a locked file.
  return Deno.build.os === "windows" ? 0 : Number(Deno.readTextFileSync(path));
}
