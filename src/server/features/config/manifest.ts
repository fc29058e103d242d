import { sha256 } from "../../../lib/digest.ts";
import { count } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { digestOf, type TreeFiles } from "../../../policy/tree/files.ts";

/** Every file of a tree, in path order. */
export type Manifest = { path: string; sha256: string; size: number }[];

export async function manifestOf(files: TreeFiles): Promise<Manifest> {
  const pause = slicer();
  const manifest: Manifest = [];
  for (const [path, file] of files) {
    manifest.push({ path, sha256: await digestOf(file), size: file.size });
    await pause();
  }
  return manifest;
}

export function manifestDigest(manifest: Manifest): string {
  return sha256(JSON.stringify(manifest));
}

export type Changes = { changed_files: string[]; removed_files: string[] };

/** `2 files changed, 1 removed` */
export function describeChanges({ changed_files, removed_files }: Changes): string {
  return `${count(changed_files.length, "file")} changed, ${removed_files.length} removed`;
}

/** The files that are new in `after`. They are among its changed ones. */
export function addedFiles(before: Manifest, after: Manifest): string[] {
  const old = new Set(before.map(({ path }) => path));
  return after.map(({ path }) => path).filter((path) => !old.has(path));
}

export function compareManifests(before: Manifest, after: Manifest): Changes {
  const old = new Map(before.map(({ path, sha256 }) => [path, sha256]));
  const kept = new Set(after.map(({ path }) => path));
  return {
    changed_files: after.filter(({ path, sha256 }) => old.get(path) !== sha256).map(({ path }) =>
      path
    ),
    removed_files: [...old.keys()].filter((path) => !kept.has(path)),
  };
}
