import { syncFolder, writeAtomic } from "../lib/atomic_file.ts";
import { dirname } from "node:path";
import { unlessMissing } from "../lib/errors.ts";
import { CHUNK_BYTES, type ChunkList, hasChunk, readChunk, release, writeAll } from "./chunks.ts";

/** Content that is arriving, in any order: `ID.partial`, with `ID.have` to say which chunks are in. */
export class PartialBlob {
  /** A bit for each chunk that is here and right. */
  readonly map: Uint8Array;
  bytes = 0;

  private constructor(readonly list: ChunkList, private readonly path: string) {
    this.map = new Uint8Array(Math.ceil(list.count / 8));
  }

  /** Takes up what an earlier process left. Nothing was synced, so each chunk is checked again. */
  static async open(list: ChunkList, path: string): Promise<PartialBlob> {
    const partial = new PartialBlob(list, path);
    writeAtomic(`${path}.list`, list.bytes);
    Deno.openSync(`${path}.partial`, { create: true, write: true, mode: 0o600 }).close();
    const claimed = unlessMissing(() => Deno.readFileSync(`${path}.have`)) ?? new Uint8Array();
    for (let index = 0; index < list.count; index++) {
      if (!hasChunk(claimed, index)) continue;
      const chunk = await readChunk(`${path}.partial`, index);
      if (list.accepts(index, chunk)) partial.#mark(index);
      release(chunk);
    }
    return partial;
  }

  get whole(): boolean {
    return this.bytes === this.list.size;
  }

  has(index: number): boolean {
    return hasChunk(this.map, index);
  }

  /** Says whether the chunk was right. A wrong one is not written. */
  async put(index: number, chunk: Uint8Array): Promise<boolean> {
    if (!this.list.accepts(index, chunk)) return false;
    if (this.has(index)) return true;
    using file = await Deno.open(`${this.path}.partial`, { write: true });
    await file.seek(index * CHUNK_BYTES, Deno.SeekMode.Start);
    await writeAll(file, chunk);
    this.#mark(index);
    using have = Deno.openSync(`${this.path}.have`, { create: true, write: true, mode: 0o600 });
    have.writeSync(this.map);
    return true;
  }

  /** Gives whole content its own name. */
  async commit(): Promise<void> {
    using file = await Deno.open(`${this.path}.partial`, { write: true });
    await file.sync();
    Deno.renameSync(`${this.path}.partial`, this.path);
    unlessMissing(() => Deno.removeSync(`${this.path}.have`));
    syncFolder(dirname(this.path));
  }

  #mark(index: number): void {
    if (!this.has(index)) this.bytes += this.list.lengthOf(index);
    this.map[index >> 3]! |= 1 << (index & 7);
  }
}
