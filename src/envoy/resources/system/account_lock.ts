/** Locks an account against passwords and keys alike, and remembers how to put it back. */
import { rmSync } from "node:fs";
import { z } from "zod/v4";
import { unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import type { Change } from "../provider.ts";
import type { Programs } from "./programs.ts";

/** Beside the accounts and not in an envoy's state, so that `apply` and a new envoy know it too. */
const FOLDER = "/etc/muster/locked";
/** Days since 1970. Some programs read 0 as "never". */
const LONG_AGO = "1";

const standing = z.object({ passwordLocked: z.boolean(), expires: z.string() });
type Standing = z.output<typeof standing>;

const pathOf = (name: string): string => `${FOLDER}/${name}.json`;
const recordOf = (name: string): JsonFile<Standing> => new JsonFile(pathOf(name), standing);

/** What locks a user, or `undefined` if they are locked. */
export function locking(name: string, programs: Programs): Change["apply"] | undefined {
  const now = standingOf(name);
  if (now.passwordLocked && now.expires === LONG_AGO) return undefined;
  return async () => {
    Deno.mkdirSync(FOLDER, { recursive: true, mode: 0o755 });
    if (!recordOf(name).read()) recordOf(name).write(now);
    await programs.run(["usermod", "--lock", "--expiredate", LONG_AGO, name]);
  };
}

/** What undoes our own lock, or `undefined` if there is none. An administrator's lock stays. */
export function unlocking(name: string, programs: Programs): Change["apply"] | undefined {
  const before = recordOf(name).read();
  if (!before) return undefined;
  return async () => {
    // With no password under the lock, unlocking would let anyone in.
    const unlock = !before.passwordLocked && /^!./.test(shadowOf(name)[1]!) ? ["--unlock"] : [];
    await programs.run(["usermod", ...unlock, "--expiredate", before.expires, name]);
    forgetLock(name);
  };
}

/** So that the next user of this name does not inherit it. */
export function forgetLock(name: string): void {
  rmSync(pathOf(name), { force: true });
}

function standingOf(name: string): Standing {
  const fields = shadowOf(name);
  return { passwordLocked: fields[1]!.startsWith("!"), expires: fields[7] ?? "" };
}

function shadowOf(name: string): string[] {
  const lines = unlessMissing(() => Deno.readTextFileSync("/etc/shadow"))?.split("\n");
  const line = lines?.find((own) => own.startsWith(`${name}:`));
  if (!line) throw new Error(`${name} is not in /etc/shadow, so cannot be locked or unlocked here`);
  return line.split(":");
}
