import * as fs from "node:fs";
import { join } from "node:path";
import { AtomicFile, partialPathFor } from "../../../lib/atomic_file.ts";
import { errorCode } from "../../../lib/errors.ts";
import { Folders, inTheWay, openEntry } from "../fs/folders.ts";
import { type Metadata, setMetadata } from "../fs/metadata.ts";
import { FOLDER_STAMP, type Manifest, stampOf } from "./manifest.ts";
import type { Staged } from "./unpack.ts";

export type Owners = Omit<Metadata, "mode">;
/** No setuid, setgid or writing by all, whatever the archive says. */
const KEPT_BITS = 0o775;

/** Moves one unpacked thing to its place, and gives its stamp. */
export async function place(
  { at: from, stats }: Omit<Staged, "name">,
  path: string,
  owners: Owners,
): Promise<string> {
  // A tree may have more folders than we can hold open.
  using folders = new Folders();
  const { at, stats: old } = folders.prepare(path);
  const metadata = { ...owners, mode: stats.mode & KEPT_BITS };
  if (stats.isDirectory()) {
    if (old) {
      if (old.isDirectory() || (old.isSymbolicLink() && folders.realFolder(path))) {
        return FOLDER_STAMP;
      }
      throw inTheWay(path, old, "folder");
    }
    fs.mkdirSync(at, 0o700);
    using folder = openEntry(at, "folder");
    setMetadata(folder.fd, { ...metadata, mode: metadata.mode | 0o700 });
    return FOLDER_STAMP;
  }
  if (old?.isDirectory()) throw inTheWay(path, old, "file");
  if (stats.isSymbolicLink()) {
    const link = partialPathFor(at);
    fs.symlinkSync(fs.readlinkSync(from), link);
    fs.lchownSync(link, owners.uid ?? -1, owners.gid ?? -1);
    fs.renameSync(link, at);
  } else await move(from, at, metadata);
  return stampOf(fs.lstatSync(at));
}

async function move(from: string, to: string, metadata: Metadata): Promise<void> {
  try {
    using file = openEntry(from, "file");
    setMetadata(file.fd, metadata);
    fs.renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    using copy = new AtomicFile(to, metadata);
    for await (const chunk of (await Deno.open(from)).readable) copy.write(chunk);
    copy.commit();
  }
}

/** Removes what an archive once brought. A folder that now holds more than that stays. */
export function removeEntries(root: string, entries: Manifest["entries"]): void {
  for (const [name, stamp] of entries.toReversed()) {
    using folders = new Folders();
    const entry = folders.find(join(root, name));
    if (!entry?.stats || entry.stats.isDirectory() !== (stamp === FOLDER_STAMP)) continue;
    if (stamp !== FOLDER_STAMP) fs.unlinkSync(entry.at);
    else if (fs.readdirSync(entry.at).length === 0) fs.rmdirSync(entry.at);
  }
}
