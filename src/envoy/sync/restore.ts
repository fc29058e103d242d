import { createReadStream } from "node:fs";
import { isAbsolute, posix } from "node:path";
import { saveStream } from "../../lib/byte_streams.ts";
import { MusterError } from "../../lib/errors.ts";
import { clip } from "../../lib/text.ts";
import { labelled, parentsOf } from "./engine/entries.ts";
import type { SyncedFolder } from "./engine/folder.ts";

/** A file in a trash. */
export interface Discarded {
  id: string;
  at: number;
  path: string;
  size: number;
  open(): { mode: number; bytes: AsyncIterable<Uint8Array> } | { target: string };
}

/** The oldest first. */
export function discardedFrom({ trash }: SyncedFolder): Discarded[] {
  return trash.list().map((own) => ({
    ...own,
    open(): ReturnType<Discarded["open"]> {
      const place = trash.locate(own);
      const { isSymlink, mode } = Deno.lstatSync(place);
      return isSymlink
        ? { target: Deno.readLinkSync(place) }
        : { mode: mode! & 0o777, bytes: createReadStream(place) };
    },
  }));
}

/**
 * Copies back the last version of a file, beside the present one if there is one. Of a folder, it
 * brings the files that are absent. Gives their paths.
 */
export async function restore(
  folder: SyncedFolder,
  all: readonly Discarded[],
  { path: typed, id }: { path: string; id?: string },
): Promise<string[]> {
  const { disk, staging } = folder;
  const path = posix.normalize(isAbsolute(typed) ? posix.relative(disk.root, typed) : typed)
    .replace(/\/$/, "");
  const wanted = all.filter((own) =>
    (id ?? own.id) === own.id && (own.path === path ||
      (path === "." || own.path.startsWith(`${path}/`)) && !disk.stat(own.path))
  );
  if (wanted.length === 0) {
    throw new MusterError("notFound", `this host's trash has no "${clip(typed, 200)}"`, {
      hint: "A file that was deleted or overwritten here is in the trash of your other hosts.",
    });
  }
  const paths: string[] = [];
  for (const own of new Map(wanted.map((own) => [own.path, own])).values()) {
    const [content, staged] = [own.open(), staging.pathFor(crypto.randomUUID())];
    if ("target" in content) Deno.symlinkSync(content.target, staged);
    else await saveStream(staged, content.bytes, content.mode);
    for (const parent of parentsOf(own.path)) {
      if (!disk.peek(parent)) Deno.mkdirSync(disk.at(parent), { mode: 0o700 });
      if (!disk.isOwnFolder(disk.peek(parent))) {
        throw new MusterError("conflict", `${parent} is in the way, and is not a folder`);
      }
    }
    let to = own.path;
    for (let count = 1; disk.peek(to); count++) to = labelled(own.path, `restored-${count}`);
    disk.moveIn(staged, to);
    paths.push(to);
  }
  await folder.scan(paths);
  return paths;
}
