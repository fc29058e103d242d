/** How content is cut up, so that each piece can be verified alone. */
import { Buffer } from "node:buffer";
import { createHash, hash } from "node:crypto";
import type { Blob } from "../contract/swarm.ts";
import { MIB } from "../lib/bytes.ts";
import { sha256 } from "../lib/digest.ts";

export const CHUNK_BYTES = MIB;
const SIZE_BYTES = 8;
const DIGEST_BYTES = 32;

export function chunkCount(size: number): number {
  return Math.ceil(size / CHUNK_BYTES);
}

/** A size in eight bytes, then the SHA-256 of each chunk. Its own digest is the content's id. */
export class ChunkList {
  readonly bytes: Buffer;
  readonly size: number;
  readonly count: number;

  private constructor(bytes: Uint8Array, readonly id: string) {
    this.bytes = Buffer.from(bytes);
    this.size = Number(this.bytes.readBigUInt64BE());
    this.count = chunkCount(this.size);
  }

  /** Gives nothing unless the bytes are the list of this very blob. */
  static of(blob: Omit<Blob, "sha256">, bytes: Uint8Array): ChunkList | undefined {
    const fits = bytes.length === SIZE_BYTES + chunkCount(blob.size) * DIGEST_BYTES &&
      sha256(bytes) === blob.chunks_sha256;
    const list = fits ? new ChunkList(bytes, blob.chunks_sha256) : undefined;
    return list?.size === blob.size ? list : undefined;
  }

  lengthOf(index: number): number {
    return Math.min(CHUNK_BYTES, this.size - index * CHUNK_BYTES);
  }

  accepts(index: number, chunk: Uint8Array): boolean {
    if (index >= this.count || chunk.length !== this.lengthOf(index)) return false;
    const at = SIZE_BYTES + index * DIGEST_BYTES;
    return hash("sha256", chunk, "buffer").equals(this.bytes.subarray(at, at + DIGEST_BYTES));
  }
}

/** Describes content that passes by in pieces of any size. */
export class Measure {
  size = 0;
  readonly #whole = createHash("sha256");
  readonly #digests: Buffer[] = [];
  #chunk = createHash("sha256");

  add(piece: Uint8Array): void {
    this.#whole.update(piece);
    for (let rest = piece; rest.length > 0;) {
      const part = rest.subarray(0, CHUNK_BYTES - this.size % CHUNK_BYTES);
      this.#chunk.update(part);
      rest = rest.subarray(part.length);
      if ((this.size += part.length) % CHUNK_BYTES > 0) continue;
      this.#digests.push(this.#chunk.digest());
      this.#chunk = createHash("sha256");
    }
  }

  end(): { blob: Blob; list: Buffer } {
    if (this.size % CHUNK_BYTES > 0) this.#digests.push(this.#chunk.digest());
    const list = Buffer.concat([Buffer.alloc(SIZE_BYTES), ...this.#digests]);
    list.writeBigUInt64BE(BigInt(this.size));
    const blob = {
      sha256: this.#whole.digest("hex"),
      size: this.size,
      chunks_sha256: sha256(list),
    };
    return { blob, list };
  }
}

/** Whether a map of chunks, with a bit for each, has one. */
export function hasChunk(map: Uint8Array, index: number): boolean {
  return ((map[index >> 3] ?? 0) & 1 << (index & 7)) !== 0;
}

/** Reads one chunk of a file. It is short only at the file's end. */
export async function readChunk(path: string, index: number): Promise<Uint8Array> {
  using file = await Deno.open(path);
  await file.seek(index * CHUNK_BYTES, Deno.SeekMode.Start);
  const chunk = new Uint8Array(CHUNK_BYTES);
  let filled = 0;
  for (let read; filled < chunk.length && (read = await file.read(chunk.subarray(filled)));) {
    filled += read;
  }
  return chunk.subarray(0, filled);
}

/**
 * Frees bytes whose buffer nothing else uses. Left to the garbage collector, a fast transfer piles
 * up 100 MiB and more.
 */
export function free({ buffer }: Uint8Array): void {
  if (buffer instanceof ArrayBuffer) buffer.transfer(0);
}

/** Frees a chunk. A short one may lie in a buffer that is shared, and is left alone. */
export function release(chunk: Uint8Array): void {
  if (chunk.buffer.byteLength === CHUNK_BYTES) free(chunk);
}

export async function writeAll(file: Deno.FsFile, data: Uint8Array): Promise<void> {
  for (let rest = data; rest.length > 0;) rest = rest.subarray(await file.write(rest));
}
