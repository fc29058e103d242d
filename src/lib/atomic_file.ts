import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { MusterError, unlessMissing } from "./errors.ts";

export interface AtomicOptions {
  /** Default `0o600`. */
  mode?: number;
  uid?: number;
  gid?: number;
}

export const PARTIAL_PREFIX = ".muster-partial-";

/** A fresh name beside `path`, for what will be renamed over it. */
export function partialPathFor(path: string): string {
  return join(dirname(path), PARTIAL_PREFIX + randomUUID());
}

/** Removes what a crash left half written in a folder. Nothing may be writing there meanwhile. */
export function removePartials(folder: string): void {
  for (const name of unlessMissing(() => fs.readdirSync(folder)) ?? []) {
    if (name.startsWith(PARTIAL_PREFIX)) unlessMissing(() => fs.unlinkSync(join(folder, name)));
  }
}

/**
 * A file written beside its destination, then synced and renamed over it. A crash or a full disk
 * leaves the old content whole. Disposing it without a `commit` removes it.
 */
export class AtomicFile implements Disposable {
  /** Where the new content is until it is committed. */
  readonly partialPath: string;
  readonly #path: string;
  readonly #options: AtomicOptions;
  #fd: number | undefined;

  constructor(path: string, options: AtomicOptions = {}) {
    this.#path = path;
    this.#options = options;
    this.partialPath = partialPathFor(path);
    this.#fd = fs.openSync(this.partialPath, "wx", 0o600);
  }

  write(data: string | Uint8Array): void {
    fs.writeFileSync(this.#fd!, data);
  }

  /** Writes a download, and says whether it was the one expected. It reads no more than that. */
  async receive(
    chunks: AsyncIterable<Uint8Array>,
    { sha256, size }: { sha256: string; size: number },
  ): Promise<boolean> {
    const digest = createHash("sha256");
    let left = size;
    for await (const chunk of chunks) {
      if ((left -= chunk.length) < 0) break;
      digest.update(chunk);
      this.write(chunk);
    }
    return left === 0 && digest.digest("hex") === sha256;
  }

  commit(): void {
    const { mode = 0o600, uid, gid } = this.#options;
    const fd = this.#fd!;
    if (Deno.build.os !== "windows") {
      // The owner goes first, because changing it clears the setuid bits.
      if (uid !== undefined || gid !== undefined) fs.fchownSync(fd, uid ?? -1, gid ?? -1);
      fs.fchmodSync(fd, mode);
    }
    fs.fsyncSync(fd);
    this.#close();
    fs.renameSync(this.partialPath, this.#path);
    syncFolder(dirname(this.#path));
  }

  [Symbol.dispose](): void {
    this.#close();
    unlessMissing(() => fs.unlinkSync(this.partialPath));
  }

  #close(): void {
    if (this.#fd !== undefined) fs.closeSync(this.#fd);
    this.#fd = undefined;
  }
}

/** Replaces a file's content in one step that survives a crash. */
export function writeAtomic(
  path: string,
  data: string | Uint8Array,
  options: AtomicOptions = {},
): void {
  using file = new AtomicFile(path, options);
  file.write(data);
  file.commit();
}

/** For a key, which must never replace another. */
export function writeNew(path: string, data: string): void {
  if (fs.existsSync(path)) throw new MusterError("conflict", `${path} is there already`);
  writeAtomic(path, data);
}

/** Makes renames and removals in a folder survive a power cut. */
export function syncFolder(path: string): void {
  if (Deno.build.os === "windows") return;
  using folder = Deno.openSync(path);
  folder.syncSync();
}
