import { Buffer } from "node:buffer";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
// @ts-types="@types/tar-stream"
import tar from "tar-stream";
import { AGE_MAGIC, type Transform } from "../../../lib/age.ts";
import { gunzipped, saveStream } from "../../../lib/byte_streams.ts";
import { describeError, errorCode, MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { innerPath, type Manifest, MANIFEST_FILE, parseManifest } from "./manifest.ts";

/** Writes a backup's files into a folder. Throws unless they are just what its manifest lists. */
export async function unpackBackup(
  path: string,
  folder: string,
  decrypt: Transform | undefined,
): Promise<Manifest> {
  const bytes = await plainBytesOf(path, decrypt);
  try {
    const digests = await extract(gunzipped(bytes), folder);
    if (!digests.delete(MANIFEST_FILE)) throw new Error("it has no manifest");
    const manifest = parseManifest(await Deno.readFile(join(folder, MANIFEST_FILE)));
    await Deno.remove(join(folder, MANIFEST_FILE));
    for (const { path, sha256 } of manifest.files) {
      if (digests.get(path) !== sha256) throw new Error(`${path} is missing, or was altered`);
      digests.delete(path);
    }
    for (const path of digests.keys()) throw new Error(`${path} is not in its manifest`);
    return manifest;
  } catch (cause) {
    if (cause instanceof MusterError || errorCode(cause) === "ENOSPC") throw cause;
    const why = clip(describeError(cause), 300);
    throw new MusterError("invalid", `${path} is cut short, damaged, or not a backup: ${why}`, {
      cause,
    });
  }
}

async function plainBytesOf(
  path: string,
  decrypt: Transform | undefined,
): Promise<ReadableStream<Uint8Array>> {
  const file = await Deno.open(path).catch((cause) => {
    throw new MusterError("invalid", `cannot read the backup: ${describeError(cause)}`, { cause });
  });
  if ((await file.stat()).isDirectory) {
    file.close();
    throw new MusterError("invalid", `${path} is a folder, and a backup is a file`, {
      hint: `If it is a replica, give it as file://${resolve(path)}.`,
    });
  }
  const start = Buffer.alloc(AGE_MAGIC.length);
  await file.read(start);
  await file.seek(0, Deno.SeekMode.Start);
  if (start.toString() !== AGE_MAGIC) return file.readable;
  if (decrypt) return decrypt(file.readable);
  file.close();
  throw new MusterError("invalid", `${path} is encrypted`, {
    hint: "Give its key with --identity.",
  });
}

/** Gives each file's SHA-256, by its path. */
async function extract(
  bytes: ReadableStream<Uint8Array>,
  folder: string,
): Promise<Map<string, string>> {
  const digests = new Map<string, string>();
  const archive = tar.extract();
  // Nothing may be awaited between this and the loop, or the first entry is missed.
  const fed = pipeline(Readable.from(bytes), archive);
  fed.catch((error) => archive.destroy(error));
  for await (const entry of archive) {
    const { name, type, mode = 0o600 } = entry.header;
    if (type !== "file" || !innerPath.safeParse(name).success) {
      throw new Error(`"${name}" is not a plain file inside it`);
    }
    digests.set(name, (await saveStream(join(folder, name), entry, mode & 0o755)).sha256);
  }
  await fed;
  return digests;
}
