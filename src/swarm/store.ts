import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Blob } from "../contract/swarm.ts";
import { partialPathFor, removePartials, syncFolder, writeAtomic } from "../lib/atomic_file.ts";
import { formatBytes } from "../lib/bytes.ts";
import { errorCode, MusterError, unlessMissing } from "../lib/errors.ts";
import {
  CHUNK_BYTES,
  chunkCount,
  type ChunkList,
  hasChunk,
  Measure,
  readChunk,
  writeAll,
} from "./chunks.ts";
import { PartialBlob } from "./partial.ts";

export interface Housekeeping {
  quota(): number;
  /** The ids that must not be thrown out to make room. */
  pinned(): ReadonlySet<string>;
}

interface Held {
  size: number;
  usedAt: number;
  whole: boolean;
  /** While somebody is filling it. */
  partial?: PartialBlob;
}

const UNBOUNDED: Housekeeping = { quota: () => Infinity, pinned: () => new Set() };

/** The names of the files that one blob may have in a store's folder. */
export function filesOf(id: string): string[] {
  return [id, `${id}.partial`, `${id}.have`, `${id}.list`, originalMark(id)];
}

/** The name of an empty file, which says that a blob was brought here and may be nowhere else. */
export function originalMark(id: string): string {
  return `${id}.original`;
}

/** Content by the digest of its chunk list. Past its quota, what was used longest ago goes. */
export class BlobStore {
  readonly #held = new Map<string, Held>();
  readonly #arriving = new Set<string>();

  constructor(private readonly folder: string, private readonly rules: Housekeeping = UNBOUNDED) {
    removePartials(folder);
    for (const name of unlessMissing(() => readdirSync(folder)) ?? []) {
      const [, id, partial] = /^([0-9a-f]{64})(\.partial)?$/.exec(name) ?? [];
      if (!id) continue;
      const { size, mtime } = Deno.statSync(join(folder, name));
      this.#held.set(id, { size, usedAt: mtime?.getTime() ?? 0, whole: !partial });
    }
  }

  get bytes(): number {
    return this.#held.values().reduce((sum, { size }) => sum + size, 0);
  }

  has(id: string): boolean {
    return this.#held.get(id)?.whole ?? false;
  }

  /** How much of it is here. */
  progress(id: string): number {
    const held = this.#held.get(id);
    return held?.whole ? held.size : held?.partial?.bytes ?? 0;
  }

  /** A bit for each chunk that can be read now. */
  mapOf(id: string): Uint8Array {
    const held = this.#held.get(id);
    if (held?.whole) return new Uint8Array(Math.ceil(chunkCount(held.size) / 8)).fill(0xff);
    return held?.partial?.map.slice() ?? new Uint8Array();
  }

  listOf(id: string): Uint8Array | undefined {
    return this.#held.has(id)
      ? unlessMissing(() => Deno.readFileSync(`${this.#path(id)}.list`))
      : undefined;
  }

  /** Also of content that is still arriving. It is as the disk has it: the taker verifies. */
  async read(id: string, index: number): Promise<Uint8Array> {
    const held = this.#held.get(id);
    if (!held || index >= chunkCount(held.size) || !hasChunk(this.mapOf(id), index)) throw absent();
    held.usedAt = Date.now();
    const path = this.#path(id);
    for (const own of held.whole ? [path] : [`${path}.partial`, path]) {
      try {
        return await readChunk(own, index);
      } catch (error) {
        if (errorCode(error) !== "ENOENT") throw error;
      }
    }
    if (held.whole) this.remove(id);
    throw absent();
  }

  /** The bytes from `start` up to `end`. */
  async *stream(id: string, start = 0, end = this.progress(id)): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end;) {
      const offset = at % CHUNK_BYTES;
      const chunk = await this.read(id, (at - offset) / CHUNK_BYTES);
      const piece = chunk.subarray(offset, offset + end - at);
      if (piece.length === 0) throw absent();
      at += piece.length;
      yield piece;
    }
  }

  /** Has `fill` put chunks in, and keeps the content once it is whole. */
  async receive(list: ChunkList, fill: (partial: PartialBlob) => Promise<void>): Promise<void> {
    const { id, size } = list;
    if (this.has(id)) return;
    if (this.#arriving.has(id)) {
      throw new MusterError("conflict", "the same content is arriving already");
    }
    this.#makeRoom(size, id);
    const held: Held = { size, usedAt: Date.now(), whole: false };
    this.#held.set(id, held);
    this.#arriving.add(id);
    try {
      const partial = held.partial = await PartialBlob.open(list, this.#path(id));
      await fill(partial);
      if (!partial.whole) throw new MusterError("invalid", "the content was cut short");
      await partial.commit();
      held.whole = true;
    } finally {
      this.#arriving.delete(id);
      if (held.whole) held.partial = undefined;
    }
  }

  /** Stores a stream. `approve` sees what it turned out to be, and throws to have nothing kept. */
  async ingest(pieces: AsyncIterable<Uint8Array>, approve?: (blob: Blob) => void): Promise<Blob> {
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const temporary = partialPathFor(this.#path("new"));
    try {
      using file = await Deno.open(temporary, { createNew: true, write: true, mode: 0o600 });
      const measure = new Measure();
      for await (const piece of pieces) {
        measure.add(piece);
        await writeAll(file, piece);
      }
      await file.sync();
      const { blob, list } = measure.end();
      const { chunks_sha256: id, size } = blob;
      approve?.(blob);
      this.#makeRoom(size, id);
      writeAtomic(`${this.#path(id)}.list`, list);
      Deno.renameSync(temporary, this.#path(id));
      syncFolder(this.folder);
      this.#held.set(id, { size, usedAt: Date.now(), whole: true });
      return blob;
    } finally {
      unlessMissing(() => Deno.removeSync(temporary));
    }
  }

  /** It lasts as long as the content does. */
  markOriginal(id: string): void {
    writeAtomic(join(this.folder, originalMark(id)), "");
  }

  isOriginal(id: string): boolean {
    return existsSync(join(this.folder, originalMark(id)));
  }

  remove(id: string): void {
    this.#held.delete(id);
    for (const name of filesOf(id)) unlessMissing(() => Deno.removeSync(join(this.folder, name)));
  }

  keepOnly(ids: readonly string[]): void {
    for (const id of new Set(this.#held.keys()).difference(new Set(ids))) this.remove(id);
  }

  /** Throws out what is not pinned, and has not been used since a time. */
  collect(unusedSince: number): void {
    for (const [id, { usedAt }] of this.#spare()) if (usedAt < unusedSince) this.remove(id);
  }

  /** Throws unless content of this size could be given room. */
  requireRoom(size: number, id: string): void {
    const spare = this.#spare().reduce((sum, [own, held]) => sum + (own === id ? 0 : held.size), 0);
    const kept = this.bytes - spare - (this.#held.get(id)?.size ?? 0);
    const quota = this.rules.quota();
    if (kept + size <= quota) return;
    const message = `${formatBytes(size)} does not fit in the swarm's store, which may hold ` +
      `${formatBytes(quota)} and has ${formatBytes(kept)} in use`;
    throw new MusterError("tooLarge", message, { hint: "Raise swarm.quota." });
  }

  #makeRoom(size: number, id: string): void {
    this.requireRoom(size, id);
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    let excess = this.bytes - (this.#held.get(id)?.size ?? 0) + size - this.rules.quota();
    for (const [own, held] of this.#spare()) {
      if (excess <= 0) break;
      if (own === id) continue;
      excess -= held.size;
      this.remove(own);
    }
  }

  /** The longest unused first. */
  #spare(): [string, Held][] {
    const pinned = this.rules.pinned();
    return [...this.#held].filter(([id]) => !pinned.has(id) && !this.#arriving.has(id))
      .sort(([, a], [, b]) => a.usedAt - b.usedAt);
  }

  #path(id: string): string {
    return join(this.folder, id);
  }
}

function absent(): MusterError {
  return new MusterError("notFound", "that content is not here");
}
