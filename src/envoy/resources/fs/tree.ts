/** What `recursive` and `purge` do below a folder. */
import * as fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { slicer } from "../../../lib/timers.ts";
import type { Host } from "../provider.ts";
import { mountTable } from "../system/mount_table.ts";
import { type Entry, Folders } from "./folders.ts";

/** Types that fill a folder with files which the policy does not list. */
const FILLERS = ["archive", "git"];

/** What other resources manage, by real path, since one path can be spelled through links. */
export class Spared {
  readonly #types = new Map<string, string[]>();
  readonly #above = new Set<string>();

  static async below(root: string, { around, folders }: Host): Promise<Spared> {
    const { paths, unknown } = await around.managedByOthers();
    const doubt = unknown.find(({ prefix }) =>
      (root + sep).startsWith(prefix) || prefix.startsWith(root + sep)
    );
    if (doubt) {
      throw new Error(`${doubt.id} could not be rendered and may manage something in ${root}`);
    }
    const spared = new Spared();
    for (const [path, types] of paths) {
      spared.#add(realPath(path, folders), types);
      // To these types, a link to a folder stands for that folder.
      if (types.some((type) => type === "directory" || type === "archive")) {
        spared.#add(dirname(realPath(join(path, "_"), folders)), types);
      }
      // The links on the way to a path are needed as much as the path is.
      for (let at = dirname(path); dirname(at) !== at; at = dirname(at)) {
        spared.#addWay(realPath(at, folders));
      }
    }
    return spared;
  }

  #add(real: string, types: string[]): void {
    this.#types.set(real, [...this.#types.get(real) ?? [], ...types]);
    this.#addWay(dirname(real));
  }

  #addWay(real: string): void {
    for (let up = real; !this.#above.has(up); up = dirname(up)) this.#above.add(up);
  }

  /** Whether a resource manages this very path. */
  has(path: string): boolean {
    return this.#types.has(path);
  }

  /** Whether a resource manages something below it. */
  leadsOn(path: string): boolean {
    return this.#above.has(path);
  }

  isFilled(path: string): boolean {
    return this.#types.get(path)?.some((type) => FILLERS.includes(type)) ?? false;
  }
}

function realPath(path: string, folders: Folders): string {
  try {
    return join(folders.realFolder(dirname(path)) ?? dirname(path), basename(path));
  } catch {
    return path; // That resource fails by itself.
  }
}

/** Is shown each thing below a folder. For a folder, it says whether to go into it. */
export type Visitor = (
  found: Entry & { stats: fs.Stats; path: string; name: string },
) => boolean | Promise<boolean>;

/** Walks a real folder. It follows no link, and enters no other file system. */
export async function walk(root: string, visit: Visitor, signal: AbortSignal): Promise<void> {
  const pause = slicer();
  const mounts = mountPoints();
  for (const pending = [root]; pending.length > 0;) {
    signal.throwIfAborted();
    // Each folder is reached afresh, since a tree may have more than we can hold open.
    using folders = new Folders();
    const folder = pending.pop()!;
    for (const own of folders.names(folder)) {
      const path = join(folder, own);
      const { stats, ...entry } = folders.find(path)!;
      if (!stats || mounts.has(path)) continue;
      const enter = await visit({ ...entry, stats, path, name: relative(root, path) });
      if (enter && stats.isDirectory()) pending.push(path);
      await pause();
    }
  }
}

export function mountPoints(): Set<string> {
  return new Set(mountTable().map(({ path }) => path));
}
