import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { AtomicFile } from "../../../lib/atomic_file.ts";
import { MIB } from "../../../lib/bytes.ts";
import { digestOf, readWhole, streamOf, type TreeFile } from "../../../policy/tree/files.ts";
import { type Entry, type Opened, openEntry } from "./folders.ts";
import type { Metadata } from "./metadata.ts";
import { DIFFABLE_BYTES, textDiff } from "./text_diff.ts";

/** Text as the content of a file. */
export function textContent(text: string): TreeFile {
  return bytesContent(Buffer.from(text));
}

/** Bytes as the content of a file. */
export function bytesContent(bytes: Uint8Array): TreeFile {
  return { size: bytes.length, chunks: () => [bytes] };
}

/** Whether the regular file at an entry holds exactly `wanted`. */
export async function holds({ at, stats }: Entry, wanted: TreeFile): Promise<boolean> {
  if (stats?.size !== wanted.size) return false;
  using file = openEntry(at, "file");
  if (wanted.sha256) return await digestOf(contentOf(file)) === wanted.sha256;
  return Buffer.compare(readWhole(contentOf(file)), readWhole(wanted)) === 0;
}

/** All that the regular file at an entry holds. */
export function readEntry(entry: Entry): Uint8Array {
  using file = openEntry(entry.at, "file");
  if (mayBePlanted(entry, file)) {
    throw new Error(`${entry.at} has other hard links, in a folder that a user controls`);
  }
  return readWhole(contentOf(file));
}

/** A diff from what is at an entry to `wanted`, if both are small and are text. */
export async function diffTo(
  path: string,
  entry: Entry | undefined,
  wanted: TreeFile,
): Promise<string | undefined> {
  if (wanted.size > DIFFABLE_BYTES) return undefined;
  if (!entry?.stats?.isFile()) return await textDiff(path, new Uint8Array(), readWhole(wanted));
  using file = openEntry(entry.at, "file");
  if (file.stats.size > DIFFABLE_BYTES || mayBePlanted(entry, file)) return undefined;
  return await textDiff(path, readWhole(contentOf(file)), readWhole(wanted));
}

/** A user could have hard-linked someone else's file here, to have root show it or hand it over. */
export function mayBePlanted({ exposed }: Entry, { stats }: Opened): boolean {
  return exposed && stats.nlink > 1;
}

/**
 * Replaces whatever is at an entry. If this fails, what was there is whole. `approve` is shown the
 * new file just before the swap, and throws to prevent it.
 */
export async function replaceFile(
  { at }: Entry,
  content: TreeFile,
  { approve, ...metadata }: Metadata & { approve?(candidate: string): Promise<void> },
): Promise<void> {
  using file = new AtomicFile(at, metadata);
  for await (const chunk of streamOf(content)) file.write(chunk);
  await approve?.(file.partialPath);
  file.commit();
}

function contentOf({ fd, stats: { size } }: Opened): TreeFile {
  return {
    size,
    *chunks(): Generator<Uint8Array> {
      for (let position = 0; position < size;) {
        const chunk = new Uint8Array(Math.min(MIB, size - position));
        const length = fs.readSync(fd, chunk, 0, chunk.length, position);
        if (length === 0) return;
        position += length;
        yield chunk.subarray(0, length);
      }
    },
  };
}
