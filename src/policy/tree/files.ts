/** The files of a stacks tree, wherever they are kept. */
import { Buffer } from "node:buffer";
import { formatBytes, MIB } from "../../lib/bytes.ts";
import { sha256Of } from "../../lib/digest.ts";
import { MusterError } from "../../lib/errors.ts";
import { count } from "../../lib/text.ts";
import { slicer } from "../../lib/timers.ts";

export const TREE_LIMITS = { files: 20_000, bytes: 256 * MIB } as const;

export interface TreeFile {
  size: number;
  /** Known from the start, or once {@link digestOf} has been called. */
  sha256?: string;
  /** The content, in pieces of at most 1 MiB. */
  chunks(): Iterable<Uint8Array>;
}

/** By path from the tree's root, with `/` between folders. */
export type TreeFiles = ReadonlyMap<string, TreeFile>;

export function readWhole(file: TreeFile): Uint8Array {
  const chunks = [...file.chunks()];
  return chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
}

/** A file's content, letting other work run between pieces. */
export async function* streamOf(file: TreeFile): AsyncGenerator<Uint8Array> {
  const pause = slicer();
  for (const chunk of file.chunks()) {
    yield chunk;
    await pause();
  }
}

export async function digestOf(file: TreeFile): Promise<string> {
  return file.sha256 ??= await sha256Of(streamOf(file));
}

/** Counts a tree's files as they are met, and throws as soon as it is past a limit. */
export class TreeBudget {
  #files = 0;
  #bytes = 0;

  spend(size: number): void {
    const over = ++this.#files > TREE_LIMITS.files
      ? count(TREE_LIMITS.files, "file")
      : (this.#bytes += size) > TREE_LIMITS.bytes && formatBytes(TREE_LIMITS.bytes);
    if (over) throw new MusterError("tooLarge", `a stacks tree may hold at most ${over}`);
  }
}
