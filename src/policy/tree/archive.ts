/** A tree as a tar stream, which is how it travels between the CLI and a server. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
// @ts-types="@types/tar-stream"
import tar from "tar-stream";
import { describeError, errorCode, MusterError } from "../../lib/errors.ts";
import { clip } from "../../lib/text.ts";
import { streamOf, TreeBudget, type TreeFiles } from "./files.ts";

export function packTree(files: TreeFiles): AsyncIterable<Uint8Array> {
  const archive = tar.pack();
  const fill = async (): Promise<void> => {
    for (const [name, file] of files) {
      const entry = archive.entry({ name, size: file.size, mtime: new Date(0) });
      await pipeline(Readable.from(streamOf(file)), entry);
    }
    archive.finalize();
  };
  fill().catch((error) => archive.destroy(error));
  return archive;
}

/** Writes an archive's files into a new folder. None can land outside it, or pass the limits. */
export async function unpackTree(bytes: AsyncIterable<Uint8Array>, folder: string): Promise<void> {
  await Deno.mkdir(folder, { mode: 0o700 });
  const archive = tar.extract();
  // Nothing may be awaited between this and the loop, or the first entry is missed.
  pipeline(Readable.from(untilEndMarker(bytes)), archive).catch((error) => archive.destroy(error));
  const budget = new TreeBudget();
  try {
    for await (const entry of archive) {
      const { name, type, size = 0 } = entry.header;
      if (type === "directory") {
        entry.resume();
        continue;
      }
      const parts = name.split("/").filter((part) => part !== ".");
      if (type !== "file" || parts.length === 0 || parts.some((p) => /^(|\.\.)$|\0/.test(p))) {
        throw new MusterError(
          "invalid",
          `"${clip(name, 200)}" is not a plain file inside the tree`,
        );
      }
      budget.spend(size);
      const path = join(folder, ...parts);
      await Deno.mkdir(dirname(path), { recursive: true });
      await Deno.writeFile(path, ReadableStream.from<Uint8Array>(entry), { createNew: true });
    }
  } catch (cause) {
    if (cause instanceof MusterError || errorCode(cause) === "ENOSPC") throw cause;
    const message = `the upload is not a whole tar archive of a tree: ${describeError(cause)}`;
    throw new MusterError("invalid", message, { cause });
  }
}

const END_MARKER = Buffer.alloc(1024);

/** An archive cut between two files would otherwise pass for a smaller tree, or an empty one. */
async function* untilEndMarker(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let tail = Buffer.alloc(0);
  for await (const chunk of bytes) {
    tail = Buffer.concat([tail, chunk.subarray(-END_MARKER.length)]).subarray(-END_MARKER.length);
    yield chunk;
  }
  if (!tail.equals(END_MARKER)) throw new Error("it has no end marker");
}
