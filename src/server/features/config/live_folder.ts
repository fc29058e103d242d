import { open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { syncFolder } from "../../../lib/atomic_file.ts";
import { unlessMissing } from "../../../lib/errors.ts";
import { unpackTree } from "../../../policy/tree/archive.ts";
import { streamOf, type TreeFiles } from "../../../policy/tree/files.ts";
import { readTreeFolder } from "../../../policy/tree/folder.ts";

/** A path for a folder that is removed, if it is still there, when the work is done. */
interface Scratch extends AsyncDisposable {
  path: string;
}

/** `live/`, the tree being served, and the scratch space in which the next one is made. */
export class LiveFolder {
  readonly #live: string;
  readonly #staging: string;

  constructor(private readonly root: string) {
    this.#live = join(root, "live");
    this.#staging = join(root, ".staging");
    unlessMissing(() => Deno.removeSync(this.#staging, { recursive: true }));
    Deno.mkdirSync(this.#staging, { mode: 0o700 });
  }

  get exists(): boolean {
    return unlessMissing(() => Deno.statSync(this.#live)) !== undefined;
  }

  read(): TreeFiles {
    return readTreeFolder(this.#live);
  }

  /** Does something with an uploaded tree, which is removed afterwards. */
  async withUpload<T>(
    archive: AsyncIterable<Uint8Array>,
    use: (files: TreeFiles) => Promise<T>,
  ): Promise<T> {
    await using upload = this.#scratch();
    await unpackTree(archive, upload.path);
    return await use(readTreeFolder(upload.path));
  }

  #scratch(): Scratch {
    const path = join(this.#staging, crypto.randomUUID());
    return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
  }

  /**
   * Replaces the folder with these files. They are synced first: a tree truncated by a power cut
   * would be read at the next start as if the operator had meant it.
   */
  async write(files: TreeFiles): Promise<void> {
    await using next = this.#scratch();
    await using previous = this.#scratch();
    await Deno.mkdir(next.path, { mode: 0o700 });
    const folders = new Set([next.path]);
    for (const [name, file] of files) {
      const path = join(next.path, name);
      await Deno.mkdir(dirname(path), { recursive: true });
      for (let folder = dirname(path); !folders.has(folder); folder = dirname(folder)) {
        folders.add(folder);
      }
      await using output = await open(path, "wx");
      for await (const chunk of streamOf(file)) await output.writeFile(chunk);
      await output.sync();
    }
    folders.forEach(syncFolder);
    unlessMissing(() => Deno.renameSync(this.#live, previous.path));
    Deno.renameSync(next.path, this.#live);
    syncFolder(this.root);
  }
}
