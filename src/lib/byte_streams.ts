import { createHash } from "node:crypto";
import { mkdir, open, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { partialPathFor, syncFolder } from "./atomic_file.ts";
import { KIB } from "./bytes.ts";
import { slicer } from "./timers.ts";

type Bytes = ReadableStream<Uint8Array>;

const PIECE = 64 * KIB;

/** Bytes in pieces, between which other work runs. */
export async function* inPieces(
  bytes: Uint8Array,
  size: number = PIECE,
): AsyncGenerator<Uint8Array> {
  const pause = slicer();
  for (let start = 0; start < bytes.length; start += size, await pause()) {
    yield bytes.subarray(start, start + size);
  }
}

export function gzipped(bytes: Bytes): Bytes {
  return bytes.pipeThrough(new CompressionStream("gzip") as TransformStream<Uint8Array>);
}

export function gunzipped(bytes: Bytes): Bytes {
  return bytes.pipeThrough(new DecompressionStream("gzip") as TransformStream<Uint8Array>);
}

/** Like {@link saveStream}, under another name until it is whole. Gives its size. */
export async function saveWhole(path: string, bytes: AsyncIterable<Uint8Array>): Promise<number> {
  const partial = partialPathFor(path);
  try {
    const { size } = await saveStream(partial, bytes);
    await Deno.rename(partial, path);
    syncFolder(dirname(path));
    return size;
  } finally {
    await rm(partial, { force: true });
  }
}

/** Writes a new file, and its folders, through to the disk. Gives its size and its SHA-256. */
export async function saveStream(
  path: string,
  bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  mode = 0o600,
): Promise<{ size: number; sha256: string }> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await using file = await open(path, "wx", mode);
  const digest = createHash("sha256");
  let size = 0;
  for await (const chunk of bytes) {
    digest.update(chunk);
    size += chunk.length;
    await file.writeFile(chunk);
  }
  await file.sync();
  return { size, sha256: digest.digest("hex") };
}
