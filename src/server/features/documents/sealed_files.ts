/**
 * Documents at rest. A file is `MAGIC` and then its content in pieces of `PIECE_BYTES`, each sealed
 * by AES-256-GCM together with the document's id, its number and whether it is the last. So no
 * piece can be altered, moved or cut off unseen, and neither side holds a whole document.
 */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { partialPathFor, removePartials, syncFolder } from "../../../lib/atomic_file.ts";
import { KIB } from "../../../lib/bytes.ts";
import { errorCode, MusterError, unlessMissing } from "../../../lib/errors.ts";
import { bulkSealer, deriveKey } from "../../../lib/sealing.ts";

const MAGIC = Buffer.from("muster.doc.1\n");
const PIECE_BYTES = 64 * KIB;
/** With its nonce and tag. */
const SEALED_BYTES = PIECE_BYTES + 28;

/** Content that can be read in any part. */
export interface Content {
  size: number;
  read(start?: number, end?: number): AsyncGenerator<Uint8Array>;
}

/** A document that is written and not yet in its place. Disposing of it then removes it. */
export interface Draft extends Content, AsyncDisposable {
  id: string;
  sha256: string;
  place(): void;
}

export class SealedFiles {
  /** `rootKey` throws a 503 while the secrets are locked. */
  constructor(private readonly folder: string, private readonly rootKey: () => Uint8Array) {
    removePartials(folder);
  }

  async draft(chunks: AsyncIterable<Uint8Array>): Promise<Draft> {
    const id = crypto.randomUUID();
    const [key, path, digest] = [
      this.#keyOf(id),
      partialPathFor(this.#pathOf(id)),
      createHash("sha256"),
    ];
    const discard = (): Promise<void> => rm(path, { force: true });
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    let size = 0;
    try {
      await using file = await open(path, "wx", 0o600);
      await file.writeFile(MAGIC);
      const { seal } = await bulkSealer(key);
      for await (const { piece, last } of inPieces(chunks)) {
        await file.writeFile(
          Buffer.concat(await seal(piece, contextOf(id, size / PIECE_BYTES, last))),
        );
        digest.update(piece);
        size += piece.length;
      }
      await file.sync();
    } catch (error) {
      await discard();
      throw error;
    }
    return {
      ...contentAt(path, { id, size, key }),
      id,
      sha256: digest.digest("hex"),
      place: (): void => {
        Deno.renameSync(path, this.#pathOf(id));
        syncFolder(this.folder);
      },
      [Symbol.asyncDispose]: discard,
    };
  }

  content(id: string, size: number): Content {
    return contentAt(this.#pathOf(id), { id, size, key: this.#keyOf(id) });
  }

  remove(id: string): void {
    unlessMissing(() => {
      Deno.removeSync(this.#pathOf(id));
      syncFolder(this.folder);
    });
  }

  #pathOf(id: string): string {
    return join(this.folder, `${id}.sealed`);
  }

  #keyOf(id: string): Uint8Array {
    return deriveKey(this.rootKey(), id);
  }
}

function contextOf(id: string, index: number, last: boolean): string {
  return JSON.stringify(["muster.doc.1", id, index, last]);
}

async function* inPieces(
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ piece: Uint8Array<ArrayBuffer>; last: boolean }> {
  const piece = new Uint8Array(PIECE_BYTES);
  let filled = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      if (filled === PIECE_BYTES) {
        yield { piece, last: false };
        filled = 0;
      }
      const part = chunk.subarray(0, PIECE_BYTES - filled);
      piece.set(part, filled);
      filled += part.length;
      chunk = chunk.subarray(part.length);
    }
  }
  yield { piece: piece.subarray(0, filled), last: true };
}

function contentAt(
  path: string,
  { id, size, key }: { id: string; size: number; key: Uint8Array },
): Content {
  const fault = (why: string, hint: string): MusterError =>
    new MusterError("internal", `the file of document ${id} ${why}`, { hint });
  const openFile = (): Promise<FileHandle> =>
    open(path).catch((error) => {
      throw errorCode(error) === "ENOENT"
        ? fault("is missing", "Restore it from a backup.")
        : error;
    });
  return {
    size,
    async *read(start = 0, end = size): AsyncGenerator<Uint8Array> {
      await using file = await openFile();
      const { unseal } = await bulkSealer(key);
      const buffer = new Uint8Array(SEALED_BYTES);
      for (let index = Math.floor(start / PIECE_BYTES); index * PIECE_BYTES < end; index++) {
        const from = index * PIECE_BYTES;
        const position = MAGIC.length + index * SEALED_BYTES;
        const { bytesRead } = await file.read(buffer, 0, SEALED_BYTES, position);
        const context = contextOf(id, index, from + PIECE_BYTES >= size);
        const piece = await unseal(buffer.subarray(0, bytesRead), context);
        if (!piece) {
          throw fault(
            "cannot be decrypted",
            "It was altered, or the secrets were reset after its upload.",
          );
        }
        yield piece.subarray(Math.max(0, start - from), end - from);
      }
    },
  };
}
