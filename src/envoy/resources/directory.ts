import { mkdirSync } from "node:fs";
import { directory } from "../../policy/resources/directory.ts";
import { type Entry, type Folders, inTheWay, openEntry } from "./fs/folders.ts";
import {
  type Declared,
  type Metadata,
  metadataDifferences,
  setMetadata,
  wantedMetadata,
} from "./fs/metadata.ts";
import { treeRemoval } from "./fs/removal.ts";
import { type Change, type Host, provider } from "./provider.ts";
import { combined } from "./system/commands.ts";

const SETGID = 0o2000;

export const directoryProvider = provider(directory, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { path, state, purge, recursive } = attributes;
    if (state === "absent") {
      const entry = host.folders.find(path);
      if (entry?.stats && !entry.stats.isDirectory()) throw inTheWay(path, entry.stats, "folder");
      return entry?.stats && treeRemoval(path, entry, host);
    }
    const own = await checkFolder(attributes, host);
    if (!(purge || recursive) || own?.action === "created") return own;
    const { checkContents } = await import("./directory_contents.ts");
    return combined([own, await checkContents(attributes, host)]);
  },
});

/** Makes a folder for another type to fill. One that is there gets these owners only on `adopt`. */
export async function ensureFolder(
  wanted: Declared & { path: string },
  host: Host,
  { adopt = false } = {},
): Promise<void> {
  const change = await checkFolder(wanted, host);
  if (adopt || change?.action === "created") await change?.apply();
}

async function checkFolder(
  wanted: Declared & { path: string },
  { folders }: Host,
): Promise<Change | undefined> {
  const { path } = wanted;
  const entry = throughLink(folders, path);
  const stats = entry?.stats;
  if (stats && !stats.isDirectory()) throw inTheWay(path, stats, "folder");
  const metadata = await wantedMetadata(wanted, stats, 0o755);
  if (!stats) {
    const apply = (): void => {
      const { at } = folders.prepare(path);
      mkdirSync(at, 0o700);
      correct(at, metadata, wanted.mode === undefined ? SETGID : 0);
    };
    return { action: "created", summary: path, apply };
  }
  const differences = metadataDifferences(stats, metadata, wanted);
  if (differences.length === 0) return undefined;
  const summary = `${path}: ${differences.join(", ")}`;
  return { action: "updated", summary, apply: () => correct(entry.at, metadata) };
}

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
