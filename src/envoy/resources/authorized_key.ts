import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { unlessMissing } from "../../lib/errors.ts";
import { findOsAccount, type OsAccount } from "../../lib/os_accounts.ts";
import { authorizedKey, keyIn } from "../../policy/resources/authorized_key.ts";
import { LENT_LINES } from "../state/lent_lines.ts";
import { editFile } from "./edit/edit_file.ts";
import type { TextLines } from "./edit/text_lines.ts";
import { type Entry, type Folders, openEntry } from "./fs/folders.ts";
import { setMetadata } from "./fs/metadata.ts";
import { type Change, foresee, provider } from "./provider.ts";
import { requireLinuxFor } from "./system/commands.ts";

export const keysIn = (home: string): string => join(home, ".ssh", "authorized_keys");

export const authorizedKeyProvider = provider(authorizedKey, {
  watches({ user }): string[] {
    const accounts = unlessMissing(() => Deno.readTextFileSync("/etc/passwd")) ?? "";
    const home = accounts.split("\n").find((line) => line.startsWith(`${user}:`))?.split(":")[5];
    return home ? [keysIn(home)] : [];
  },

  async check({ user, key, keys = [], exclusive, state }, host): Promise<Change | undefined> {
    requireLinuxFor("authorized_key");
    const wanted = [...new Set(key === undefined ? keys : [key])];
    const account = await findOsAccount("passwd", user);
    if (!account) {
      if (state === "absent" || wanted.length === 0) return undefined;
      // In a dry run, the resource that makes the user has not done so.
      const apply = (): never => {
        throw new Error(`there is no user "${user}" on this host`);
      };
      await foresee(host, apply);
      return { action: "created", summary: keysIn(`~${user}`), apply };
    }

    const [, , owner, group, , home = ""] = account.fields;
    if (!home.startsWith("/")) throw new Error(`${user} has no home folder`);
    const path = keysIn(home);
    if (wanted.length === 0 && !host.folders.find(path)?.stats) return undefined;
    const target = { path, state, create: true, fresh: { mode: 0o600, owner, group } };
    const change = await editFile(target, host, (lines) => {
      if (state === "absent") wanted.forEach((own) => lines.remove(linesWith(own, lines)));
      else if (exclusive) {
        const lent = lines.texts.filter((text) => LENT_LINES.has(text));
        lines.splice(0, lines.texts.length, [...wanted, ...lent]);
      } else wanted.forEach((own) => put(own, lines));
    });
    if (change) await foresee(host, () => sshFolder(host.folders, dirname(path), account));
    return change && {
      ...change,
      apply(): ReturnType<Change["apply"]> {
        makeSshFolder(host.folders, dirname(path), account);
        return change.apply();
      },
    };
  },
});

function linesWith(key: string, lines: TextLines): number[] {
  return lines.find((text) => keyIn(text) === keyIn(key) && !LENT_LINES.has(text));
}

function put(key: string, lines: TextLines): void {
  const found = linesWith(key, lines);
  lines.splice(found[0] ?? lines.texts.length, found.length > 0 ? 1 : 0, [key]);
  lines.remove(found.slice(1));
}

function sshFolder(folders: Folders, path: string, { name }: OsAccount): Entry {
  const entry = folders.find(path);
  if (!entry) throw new Error(`the home folder of ${name}, ${dirname(path)}, does not exist`);
  return entry;
}

export function makeSshFolder(folders: Folders, path: string, account: OsAccount): void {
  const entry = sshFolder(folders, path, account);
  if (entry.stats) return;
  mkdirSync(entry.at, 0o700);
  using folder = openEntry(entry.at, "folder");
  setMetadata(folder.fd, { mode: 0o700, uid: account.id, gid: Number(account.fields[3]) });
}
