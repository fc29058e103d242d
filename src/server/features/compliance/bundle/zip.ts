import { Readable } from "node:stream";
import { describeError } from "../../../../lib/errors.ts";
import type { Log } from "../../../../lib/log.ts";

export interface ZipEntry {
  path: string;
  /** Called when the entry's turn comes, after every earlier one has ended. */
  content(): AsyncIterable<Uint8Array>;
  /** Kept as it is, for what is compressed already. */
  stored?: boolean;
}

/** A zip file that is made as it is read. If an entry fails, the stream does, and has no end. */
export async function zipStream(
  entries: readonly ZipEntry[],
  { mtime, log }: { mtime: Date; log: Log },
): Promise<ReadableStream<Uint8Array>> {
  const { ZipFile } = await import("../../../platform/libraries/zip.ts");
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  let current: Readable | undefined;
  const fail = (error: Error): void => {
    if (!output.destroyed) log.error("an audit bundle broke off", { error: describeError(error) });
    output.destroy(error);
  };
  zip.on("error", fail);
  // A client that leaves must not keep a document's file open.
  output.on("close", () => current?.destroy()).on("error", () => {/* Its reader is told. */});
  for (const { path, content, stored } of entries) {
    zip.addReadStreamLazy(path, { mtime, mode: 0o100644, compress: !stored }, (give) => {
      current = Readable.from(content(), { objectMode: false }).on("error", fail);
      give(null, current);
    });
  }
  zip.end();
  return ReadableStream.from<Uint8Array>(output);
}
