import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { AtomicFile } from "../../../lib/atomic_file.ts";
import { MIB } from "../../../lib/bytes.ts";
import { readWhole, streamOf, type TreeFile } from "../../../policy/tree/files.ts";
import type { Host } from "../provider.ts";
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

/** The content that a resource gives in one of the three usual ways, if it does. */
export async function declaredContent(
  { content, template, source }: { content?: string; template?: string; source?: string },
  host: Host,
): Promise<TreeFile | undefined> {
  if (source !== undefined) return host.source(source);
  const text = template === undefined ? content : await host.template(template);
  return text === undefined ? undefined : textContent(text);
}

/** A large file is hashed again only once it has been touched. Nobody can set a `ctime` back. */
const digests = new Map<string, string>();
const MOST_DIGESTS = 1000;
/** A file system's clock may tick this slowly, and hide a second write in the same tick. */
const SETTLED_MS = 2000;

/** The digest, in hexadecimal, of the regular file at an entry. */
export async function digestAt({ at }: Entry, algorithm: "sha256" | "sha512"): Promise<string> {
  using file = openEntry(at, "file");
  const { dev, ino, size, ctimeMs } = file.stats;
  const key = [algorithm, dev, ino, size, ctimeMs].join();
  const worthKeeping = size > MIB && Date.now() - ctimeMs > SETTLED_MS;
  if (digests.has(key)) return digests.get(key)!;
  const digest = createHash(algorithm);
  for await (const chunk of streamOf(contentOf(file))) digest.update(chunk);
  const hex = digest.digest("hex");
  if (digests.size >= MOST_DIGESTS) digests.clear();
  if (worthKeeping) digests.set(key, hex);
  return hex;
}

/** The content of the regular file at an entry, in pieces. */
export async function* streamAt({ at }: Entry): AsyncGenerator<Uint8Array> {
  using file = openEntry(at, "file");
  yield* streamOf(contentOf(file));
}

/** Whether the regular file at an entry holds exactly `wanted`. */
export async function holds(entry: Entry, wanted: TreeFile): Promise<boolean> {
  if (entry.stats?.size !== wanted.size) return false;
  if (wanted.sha256) return await digestAt(entry, "sha256") === wanted.sha256;
  // Where no user can swap the file, the plain way to read it is safe, and takes a third as long.
  if (!entry.exposed) return Buffer.compare(Deno.readFileSync(entry.at), readWhole(wanted)) === 0;
  using file = openEntry(entry.at, "file");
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
