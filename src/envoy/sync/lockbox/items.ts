/**
 * An item is one version of one path, as an age file: a line of JSON, and then the content. Anyone
 * can encrypt to a recipient, so its name begins with a keyed digest of that line.
 */
import { Buffer } from "node:buffer";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { KIB, MIB } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import { changedMeanwhile } from "../engine/disk.ts";
import { type Entry, entry } from "../engine/entries.ts";
import type { LockboxKey, SealingKey } from "./keys.ts";

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const TAG_LENGTH = 32;
/** The line is padded to a multiple of this, so that a size tells little of a name. */
const PADDING = 512;

export function tagOf({ naming }: SealingKey, version: Entry): string {
  const { path, vector, kind, content, size, mode, mtime } = version;
  const text = JSON.stringify([
    path,
    Object.entries(vector).sort(),
    kind,
    content,
    size,
    mode,
    mtime,
  ]);
  return createHmac("sha256", naming).update(text).digest("hex").slice(0, TAG_LENGTH);
}

/** No two are the same, so items never conflict. */
export function newName(key: SealingKey, version: Entry): string {
  return tagOf(key, version) + randomBytes(4).toString("hex");
}

/** Throws a 409, and leaves nothing, if `content` is not the version's. */
export async function writeItem(
  path: string,
  { recipient }: SealingKey,
  { version, content }: { version: Entry; content: () => Bytes },
): Promise<void> {
  const encrypter = new (await import("age-encryption")).Encrypter();
  encrypter.addRecipient(recipient);
  const line = Buffer.from(JSON.stringify(version));
  const plain = async function* (): AsyncGenerator<Uint8Array> {
    yield Buffer.concat([line, Buffer.alloc(PADDING - line.length % PADDING - 1, " "), NEWLINE]);
    if (version.kind !== "file") return;
    const digest = createHash("sha256");
    for await (const piece of content()) yield (digest.update(piece), piece);
    if (digest.digest("hex") !== version.content) throw changedMeanwhile();
  };
  try {
    await using file = await open(path, "w", 0o600);
    for await (const piece of await encrypter.encrypt(ReadableStream.from(plain()))) {
      await file.writeFile(piece);
    }
    await file.sync();
  } catch (error) {
    rmSync(path, { force: true });
    throw error;
  }
}

export interface Item {
  version: Entry;
  key: LockboxKey;
  /** The version's content, from an offset. */
  content(offset?: number): AsyncGenerator<Uint8Array>;
}

/** Throws unless one of the keys opens it, and one has named it. */
export async function readItem(path: string, name: string, keys: LockboxKey[]): Promise<Item> {
  for (const key of keys.toReversed()) {
    const line = await firstLine(decrypted(path, key)).catch((error) => {
      if (error instanceof Error && "code" in error) throw error;
    });
    if (!line) continue;
    const version = entry.parse(JSON.parse(line.toString()));
    if (!keys.some((own) => name.startsWith(tagOf(own, version)))) break;
    const content = (offset = 0): AsyncGenerator<Uint8Array> =>
      after(decrypted(path, key), line.length + offset);
    return { version, key, content };
  }
  throw new MusterError("invalid", "it is damaged, or was not made with your puddle's keys");
}

const NEWLINE = Buffer.from("\n");

async function* decrypted(path: string, { identity }: LockboxKey): AsyncGenerator<Uint8Array> {
  const decrypter = new (await import("age-encryption")).Decrypter();
  decrypter.addIdentity(identity);
  using file = Deno.openSync(path);
  const sealed = new ReadableStream<Uint8Array>({
    pull(controller): void {
      const piece = new Uint8Array(64 * KIB);
      const length = file.readSync(piece);
      if (length) controller.enqueue(piece.subarray(0, length));
      else controller.close();
    },
  }, { highWaterMark: 0 });
  yield* await decrypter.decrypt(sealed);
}

/** With its line end. */
async function firstLine(bytes: AsyncIterable<Uint8Array>): Promise<Buffer | undefined> {
  let start = Buffer.alloc(0);
  for await (const piece of bytes) {
    start = Buffer.concat([start, piece]);
    const end = start.indexOf(NEWLINE);
    if (end >= 0) return start.subarray(0, end + 1);
    if (start.length > MIB) return undefined;
  }
}

async function* after(bytes: AsyncIterable<Uint8Array>, skip: number): AsyncGenerator<Uint8Array> {
  for await (const piece of bytes) {
    if (piece.length > skip) yield piece.subarray(skip);
    skip = Math.max(0, skip - piece.length);
  }
}
