import { existsSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Client } from "../client/client.ts";
import { AtomicFile, writeAtomic } from "../lib/atomic_file.ts";
import { MusterError, unlessMissing } from "../lib/errors.ts";
import { confirm } from "../lib/prompts.ts";
import { count, listSome } from "../lib/text.ts";
import { unpackTree } from "../policy/tree/archive.ts";
import { digestOf, type TreeFile, type TreeFiles } from "../policy/tree/files.ts";
import { readTreeFolder } from "../policy/tree/folder.ts";
import { PULLED_FILE, stacksFolder } from "./stacks.ts";

export interface Pulled {
  version: number;
  folder: string;
  changed_files: string[];
  removed_files: string[];
}

/** Makes a folder hold the live tree. What is no part of a tree, such as `.git`, is left alone. */
export async function pullTree(
  api: Client,
  dir: string | undefined,
  options: { yes?: boolean },
): Promise<Pulled> {
  const folder = stacksFolder(dir);
  const { version, snapshot } = await api.configStatus();
  if (!snapshot) throw new MusterError("unavailable", "the server has loaded no tree");
  const scratch = await Deno.makeTempDir({ prefix: "muster-pull-" });
  try {
    const { body } = await api.downloadTree({ version: snapshot });
    await unpackTree(body!, join(scratch, "tree"));
    const live = readTreeFolder(join(scratch, "tree"));
    const local: TreeFiles = existsSync(folder) ? readTreeFolder(folder) : new Map();
    const changed_files = await changedIn(live, local);
    const removed_files = [...local.keys()].filter((path) => !live.has(path));
    const lost = [...changed_files.filter((path) => local.has(path)), ...removed_files];
    if (lost.length > 0) {
      const files = `${count(lost.length, "file")} in ${folder} (${listSome(lost)})`;
      await confirm(`Replace or remove ${files}?`, options);
    }

    Deno.mkdirSync(folder, { recursive: true });
    for (const path of removed_files) remove(folder, path);
    // Compared again: through a link, removing or writing one path can change another.
    for (const path of await changedIn(live, readTreeFolder(folder))) {
      write(join(folder, path), live.get(path)!);
    }
    writeAtomic(join(folder, PULLED_FILE), `${snapshot}\n`, { mode: 0o644 });
    return { version, folder, changed_files, removed_files };
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}

async function changedIn(live: TreeFiles, local: TreeFiles): Promise<string[]> {
  const changed: string[] = [];
  for (const [path, file] of live) {
    const own = local.get(path);
    if (!own || await digestOf(own) !== await digestOf(file)) changed.push(path);
  }
  return changed;
}

/** Also removes the folders that this empties, since a file may need the name of one. */
function remove(folder: string, path: string): void {
  unlessMissing(() => Deno.removeSync(join(folder, path)));
  for (let above = dirname(path); dirname(above) !== "."; above = dirname(above)) {
    const parent = join(folder, above);
    const isFolder = unlessMissing(() => Deno.lstatSync(parent))?.isDirectory;
    if (!isFolder || [...Deno.readDirSync(parent)].length > 0) return;
    rmdirSync(parent);
  }
}

function write(path: string, file: TreeFile): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  const mode = unlessMissing(() => Deno.statSync(path).mode) ?? 0o644;
  using output = new AtomicFile(path, { mode: mode & 0o777 });
  for (const chunk of file.chunks()) output.write(chunk);
  output.commit();
}
