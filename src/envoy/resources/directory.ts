import { mkdirSync } from "node:fs";
import { directory } from "../../policy/resources/directory.ts";
import { type Entry, type Folders, inTheWay, openEntry } from "./fs/folders.ts";
import { type Metadata, metadataDifferences, setMetadata, wantedMetadata } from "./fs/metadata.ts";
import { type Change, provider } from "./provider.ts";

const SETGID = 0o2000;

export const directoryProvider = provider(directory, {
  watches: ({ path }) => [path],

  async check(attributes, { folders }): Promise<Change | undefined> {
    const { path, state } = attributes;
    const entry = state === "absent" ? folders.find(path) : throughLink(folders, path);
    const stats = entry?.stats;
    if (stats && !stats.isDirectory()) throw inTheWay(path, stats, "folder");
    if (state === "absent") {
      // Deno removes a tree by descriptors, and follows no link inside it.
      const apply = (): Promise<void> => Deno.remove(entry!.at, { recursive: true });
      return stats && { action: "removed", summary: path, apply };
    }

    const metadata = await wantedMetadata(attributes, stats, 0o755);
    if (!stats) {
      const apply = (): void => {
        const { at } = folders.prepare(path);
        mkdirSync(at, 0o700);
        correct(at, metadata, attributes.mode === undefined ? SETGID : 0);
      };
      return { action: "created", summary: path, apply };
    }
    const differences = metadataDifferences(stats, metadata, attributes);
    if (differences.length === 0) return undefined;
    const summary = `${path}: ${differences.join(", ")}`;
    return { action: "updated", summary, apply: () => correct(entry.at, metadata) };
  },
});

/** A link that root made to a folder, as `/var/run` often is, stands for that folder. */
function throughLink(folders: Folders, path: string): Entry | undefined {
  const entry = folders.find(path);
  const real = entry?.stats?.isSymbolicLink() ? folders.realFolder(path) : undefined;
  return real === undefined ? entry : folders.find(real);
}

/** `keptBits` of the present mode stay, such as the setgid that a new folder inherits. */
function correct(at: string, metadata: Metadata, keptBits = 0): void {
  if (Deno.build.os === "windows") return;
  using folder = openEntry(at, "folder");
  setMetadata(folder.fd, { ...metadata, mode: metadata.mode | (folder.stats.mode & keptBits) });
}
