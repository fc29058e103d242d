/** Making a backup: a gzipped tar of a server's folder, which ends in its manifest. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
// @ts-types="@types/tar-stream"
import tar from "tar-stream";
import { gzipped } from "../../../lib/byte_streams.ts";
import { timestamp } from "../../../lib/clock.ts";
import { VERSION } from "../../../lib/version.ts";
import { streamOf } from "../../../policy/tree/files.ts";
import { headBytes } from "../../platform/audit/head_file.ts";
import { Connection } from "../../platform/database/connection.ts";
import { type Copy, copyOf } from "../../platform/database/copy.ts";
import { auditHeadPath, type Database } from "../../platform/database/database.ts";
import { type Content, type Holdings, openHeld } from "../../platform/holdings.ts";
import { latestFiles } from "../config/mod.ts";
import { type Manifest, MANIFEST_FILE } from "./manifest.ts";

interface Entry extends Pick<Content, "size" | "chunks"> {
  path: string;
  mode?: number;
}

/**
 * The database is copied first. A file is stored before the row that names it, so the backup holds
 * every file that its database knows of. The rest is read only as fast as the stream is.
 */
export async function packBackup(
  { db, holdings }: { db: Database; holdings: Holdings },
  now: number,
): Promise<ReadableStream<Uint8Array>> {
  const copy = await copyOf(db);
  const archive = tar.pack();
  const files: Manifest["files"] = [];
  const add = async ({ path, size, chunks, mode = 0o600 }: Entry): Promise<void> => {
    const digest = createHash("sha256");
    const noted = async function* (): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        digest.update(chunk);
        yield chunk;
      }
    };
    await pipeline(
      Readable.from(noted()),
      archive.entry({ name: path, size, mode, mtime: new Date(now) }),
    );
    files.push({ path, size, mode, sha256: digest.digest("hex") });
  };
  const fill = async (): Promise<void> => {
    using _copy = copy;
    for await (const entry of entriesOf(copy, holdings)) await add(entry);
    const about = { format: 1, version: VERSION, created_at: timestamp(now) } as const;
    const manifest: Manifest = { ...about, ...holdings.layout, files };
    await add({
      path: MANIFEST_FILE,
      ...openHeld({ path: "", bytes: Buffer.from(JSON.stringify(manifest)) })!,
    });
    archive.finalize();
  };
  fill().catch((error) => archive.destroy(error));
  return gzipped(ReadableStream.from<Uint8Array>(archive));
}

async function* entriesOf(copy: Copy, holdings: Holdings): AsyncGenerator<Entry> {
  const { database } = holdings.layout;
  const sources = [
    ...await holdings.list(),
    { place: database, path: copy.path, mode: 0o600 },
    { place: auditHeadPath(database), path: "", bytes: headBytes(copy.head), mode: 0o600 },
  ];
  for (const source of sources.filter(({ place }) => !place.startsWith("live/"))) {
    using content = openHeld(source);
    if (content) yield { ...content, path: source.place, mode: source.mode };
  }
  // From the copy, since the folder may be in the middle of a publish.
  using reader = new Connection(copy.path, { readOnly: true });
  for (const [name, file] of latestFiles(reader)) {
    yield { path: `live/${name}`, size: file.size, mode: 0o644, chunks: streamOf(file) };
  }
}
