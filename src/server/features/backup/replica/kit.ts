/** The files that lie beside a replica: each encrypted under a name of its own, and an index. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { encrypterFor, type Transform } from "../../../../lib/age.ts";
import { inPieces, saveStream } from "../../../../lib/byte_streams.ts";
import { MIB } from "../../../../lib/bytes.ts";
import { type Clock, timestamp } from "../../../../lib/clock.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { VERSION } from "../../../../lib/version.ts";
import { type Held, type Holdings, openHeld } from "../../../platform/holdings.ts";
import { type Manifest, parseManifest } from "../manifest.ts";
import type { ObjectStore } from "./store.ts";

/** A file is stored in parts of this size, so that none is ever held whole. */
const PART = 8 * MIB;

interface Deps {
  holdings: Holdings;
  recipient: string;
  /** Makes names that tell nothing of what is under them. */
  signer: Signer;
  retentionMs: number;
  clock: Clock;
}

export class Kit {
  files = 0;
  /** The parts in the store, each with the time since which no index has needed it. */
  #stored: Map<string, number | undefined> | undefined;
  #lastIndex = "";
  readonly #names = new Map<string, string>();

  constructor(private readonly deps: Deps) {}

  /** Sends what the store lacks and then the index, so that every index there is whole. */
  async sync(store: ObjectStore): Promise<void> {
    const { holdings, recipient, clock } = this.deps;
    const encrypt = await encrypterFor(recipient);
    const put = async (name: string, bytes: Uint8Array): Promise<void> =>
      await store.put(name, await through(encrypt, bytes));
    const stored = this.#stored ??= new Map(
      (await store.list("objects")).map((own) => [own, undefined]),
    );
    const files: Manifest["files"] = [];
    for (const held of await holdings.listDigested()) {
      const { place: path, size, mode, sha256 } = held;
      const file = { path, size, mode, sha256, object: this.#nameOf(sha256) };
      const parts = partsOf(file);
      if (!parts.every((part) => stored.has(part))) {
        let at = 0;
        for await (const bytes of readParts(held)) await put(`objects/${parts[at++]}`, bytes);
      }
      for (const part of parts) stored.set(part, undefined);
      files.push(file);
    }
    const index = JSON.stringify(files);
    if (index !== this.#lastIndex) {
      const now = clock();
      const about = { format: 1, version: VERSION, created_at: timestamp(now) } as const;
      const manifest: Manifest = { ...about, ...holdings.layout, files };
      await put(`index/${now}.age`, Buffer.from(JSON.stringify(manifest)));
      [this.#lastIndex, this.files] = [index, files.length];
    }
    await this.#prune(store, stored, new Set(files.flatMap(partsOf)));
  }

  #nameOf(digest: string): string {
    const { signer, recipient } = this.deps;
    if (!this.#names.has(digest)) {
      this.#names.set(
        digest,
        sha256(signer.sign("muster.replica.v1", Buffer.from(recipient + digest))),
      );
    }
    return this.#names.get(digest)!;
  }

  /** A part stays for as long as an index that names it may be restored from. */
  async #prune(
    store: ObjectStore,
    stored: Map<string, number | undefined>,
    needed: Set<string>,
  ): Promise<void> {
    const now = this.deps.clock();
    const horizon = now - this.deps.retentionMs;
    for (const [part, since] of stored) if (!needed.has(part)) stored.set(part, since ?? now);
    const due = [...stored].filter(([, since]) => since !== undefined && since < horizon);
    if (due.length === 0) return;
    const old = (await store.list("index")).filter((name) => parseInt(name) <= horizon);
    for (const name of old.slice(0, -1)) await store.remove(`index/${name}`);
    for (const [part] of due) {
      stored.delete(part);
      await store.remove(`objects/${part}`);
    }
  }
}

/** Writes the files as they were at a time into a folder, and checks each. */
export async function fetchKit(
  store: ObjectStore,
  folder: string,
  { decrypt, at }: { decrypt: Transform; at: number },
): Promise<Manifest> {
  const get = async (name: string): Promise<Uint8Array> => {
    const bytes = await store.get(name);
    if (!bytes) throw new MusterError("notFound", `the replica lacks files/${name}`);
    return through(decrypt, bytes);
  };
  const index = (await store.list("index")).findLast((name) => parseInt(name) <= at);
  if (!index) {
    throw new MusterError("notFound", "there are no keys beside that replica, or none so old", {
      hint: "Check the address. A server sends them only if backup.recovery_recipient is set.",
    });
  }
  const manifest = parseManifest(await get(`index/${index}`));
  for (const file of manifest.files) {
    const parts = async function* (): AsyncGenerator<Uint8Array> {
      for (const part of partsOf(file)) yield await get(`objects/${part}`);
    };
    const saved = await saveStream(join(folder, file.path), parts(), file.mode & 0o755);
    if (saved.sha256 !== file.sha256) {
      throw new MusterError("invalid", `the replica's copy of ${file.path} is damaged`);
    }
  }
  return manifest;
}

function partsOf({ object, size }: Manifest["files"][number]): string[] {
  return Array.from({ length: Math.ceil(size / PART) }, (_, at) => `${object}.${at}`);
}

/** The last part is held back unless the file is still the one that has that digest. */
async function* readParts(held: Held): AsyncGenerator<Uint8Array> {
  using content = openHeld(held);
  const digest = createHash("sha256");
  let [pieces, size] = [[] as Uint8Array[], 0];
  for await (const chunk of content?.size === held.size ? content.chunks : []) {
    if (size >= PART) {
      const whole = Buffer.concat(pieces);
      yield whole.subarray(0, PART);
      [pieces, size] = [[whole.subarray(PART)], size - PART];
    }
    digest.update(chunk);
    pieces.push(chunk);
    size += chunk.length;
  }
  if (digest.digest("hex") !== held.sha256) {
    throw new Error(`${held.path} changed while it was read`);
  }
  const rest = Buffer.concat(pieces);
  for (let start = 0; start < rest.length; start += PART) yield rest.subarray(start, start + PART);
}

async function through(transform: Transform, bytes: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  return new Response(await transform(ReadableStream.from(inPieces(bytes)))).bytes();
}
