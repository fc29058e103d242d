/** What an archive put in a folder. It is kept there, so that it goes wherever the folder goes. */
import type { Stats } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import { MIB } from "../../../lib/bytes.ts";
import { sha256 } from "../../../lib/digest.ts";
import { readEntry, replaceFile, textContent } from "../fs/content.ts";
import type { Host } from "../provider.ts";

const LARGEST_BYTES = 64 * MIB;
/** The folder's owner could rewrite the manifest, so no name in it may lead out. */
const inside = z.string().refine((name) =>
  name.split("/").every((part) => !/^\.{0,2}$/.test(part))
);

const manifest = z.object({
  /** Changes with the archive, and with how it is to be unpacked. */
  recipe: z.string(),
  /** Each name with its {@link stampOf}. A folder comes before what it holds. */
  entries: z.array(z.tuple([inside, z.string()])),
});
export type Manifest = z.output<typeof manifest>;

export function manifestPath(folder: string, { around }: Host): string {
  return join(folder, `.muster-archive-${sha256(around.id).slice(0, 12)}`);
}

/** `undefined` if it is missing or damaged. */
export function readManifest(folder: string, host: Host): Manifest | undefined {
  const entry = host.folders.find(manifestPath(folder, host));
  if (!entry?.stats?.isFile() || entry.stats.size > LARGEST_BYTES) return undefined;
  try {
    return manifest.parse(JSON.parse(new TextDecoder().decode(readEntry(entry))));
  } catch {
    return undefined;
  }
}

export function writeManifest(folder: string, value: Manifest, host: Host): Promise<void> {
  const entry = host.folders.prepare(manifestPath(folder, host));
  const metadata = { mode: 0o600, uid: undefined, gid: undefined };
  return replaceFile(entry, textContent(JSON.stringify(value)), metadata);
}

export const FOLDER_STAMP = "folder";

/** Changes when a file is edited, replaced or handed to another, without its being read. */
export function stampOf(stats: Stats | undefined): string {
  if (!stats) return "";
  if (stats.isDirectory()) return FOLDER_STAMP;
  return [stats.size, stats.mtimeMs, stats.mode, stats.uid, stats.gid].join(" ");
}
