import * as fs from "node:fs";
import { findOsAccount } from "../../../lib/os_accounts.ts";
import { NotThereYet } from "../provider.ts";

/** The mode and owners that a resource declares. What it leaves out is left as it is. */
export interface Declared {
  mode?: number;
  owner?: string;
  group?: string;
}

export interface Metadata {
  mode: number;
  uid: number | undefined;
  gid: number | undefined;
}

const SET_ID_BITS = 0o6000;

/** What a path should have, given what it has now. `usualMode` is for one that is new. */
export async function wantedMetadata(
  declared: Declared,
  current: fs.Stats | undefined,
  usualMode: number,
): Promise<Metadata> {
  if (Deno.build.os === "windows") {
    if ((declared.mode ?? declared.owner ?? declared.group) !== undefined) {
      throw new Error("mode, owner and group cannot be set on Windows");
    }
  }
  const uid = declared.owner === undefined ? current?.uid : await idOf("passwd", declared.owner);
  const gid = declared.group === undefined ? current?.gid : await idOf("group", declared.group);
  let inherited = current ? current.mode & 0o7777 : usualMode;
  // A file that a user made setuid must not become setuid to its new owner.
  if (current?.isFile() && (uid !== current.uid || gid !== current.gid)) inherited &= ~SET_ID_BITS;
  return { mode: declared.mode ?? inherited, uid, gid };
}

/** How a path's mode and owners differ from those wanted, as `mode 0600 → 0644`. */
export function metadataDifferences(
  current: fs.Stats,
  wanted: Metadata,
  declared: Declared,
): string[] {
  const mode = current.mode & 0o7777;
  return [
    mode !== wanted.mode && `mode ${octal(mode)} → ${octal(wanted.mode)}`,
    current.uid !== wanted.uid && `owner ${current.uid} → ${declared.owner}`,
    current.gid !== wanted.gid && `group ${current.gid} → ${declared.group}`,
  ].filter((difference) => difference !== false);
}

export function setMetadata(fd: number, { mode, uid, gid }: Metadata): void {
  if (Deno.build.os === "windows") return;
  // The owner goes first, because changing it clears the setuid bits.
  if (uid !== undefined || gid !== undefined) fs.fchownSync(fd, uid ?? -1, gid ?? -1);
  fs.fchmodSync(fd, mode);
}

async function idOf(database: "passwd" | "group", name: string): Promise<number> {
  if (/^\d{1,9}$/.test(name)) return Number(name);
  const account = await findOsAccount(database, name);
  if (account) return account.id;
  throw new NotThereYet(
    `there is no ${database === "passwd" ? "user" : "group"} "${name}" on this host`,
  );
}

function octal(mode: number): string {
  return mode.toString(8).padStart(4, "0");
}
