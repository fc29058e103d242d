import { createHash, randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatBytes } from "../../../../lib/bytes.ts";
import type { Clock } from "../../../../lib/clock.ts";
import { DAY } from "../../../../lib/duration.ts";
import { writeAll } from "../../../../swarm/chunks.ts";
import { s3Error } from "./xml.ts";

const MOST_PARTS = 10_000;
const MOST_UPLOADS = 1000;

interface Part {
  path: string;
  md5: string;
  size: number;
}

interface Upload {
  /** The access key's id and the object's key. */
  owner: string;
  begunAt: number;
  parts: Map<number, Part>;
}

/** Uploads that come in parts. Those that a restart interrupts must be begun again. */
export class Multipart {
  readonly #uploads = new Map<string, Upload>();

  constructor(
    private readonly folder: string,
    private readonly limit: number,
    private readonly clock: Clock,
  ) {
    rmSync(folder, { recursive: true, force: true });
  }

  begin(owner: string): string {
    if (this.#uploads.size >= MOST_UPLOADS) {
      throw s3Error(503, "SlowDown", "too many uploads are open");
    }
    const id = randomUUID();
    Deno.mkdirSync(join(this.folder, id), { recursive: true, mode: 0o700 });
    this.#uploads.set(id, { owner, begunAt: this.clock(), parts: new Map() });
    return id;
  }

  /** Gives the part's ETag. */
  async put(
    { id, owner, number }: { id: string; owner: string; number: number },
    content: AsyncIterable<Uint8Array>,
  ): Promise<string> {
    const { parts } = this.#require(id, owner);
    if (!Number.isInteger(number) || number < 1 || number > MOST_PARTS) {
      throw s3Error(400, "InvalidArgument", `partNumber must be from 1 to ${MOST_PARTS}`);
    }
    const [path, digest] = [join(this.folder, id, randomUUID()), createHash("md5")];
    let size = 0;
    try {
      using file = await Deno.open(path, { createNew: true, write: true });
      for await (const piece of content) {
        size += piece.length;
        await writeAll(file, piece);
        digest.update(piece);
      }
      const others = [...parts].reduce(
        (sum, [own, part]) => own === number ? sum : sum + part.size,
        0,
      );
      if (others + size > this.limit) {
        throw s3Error(413, "EntityTooLarge", `an object may be at most ${formatBytes(this.limit)}`);
      }
    } catch (error) {
      rmSync(path, { force: true });
      throw error;
    }
    if (parts.has(number)) rmSync(parts.get(number)!.path, { force: true });
    return parts.set(number, { path, size, md5: digest.digest("hex") }).get(number)!.md5;
  }

  /** The content of the parts that the XML of a CompleteMultipartUpload names. */
  assemble(id: string, owner: string, manifest: string): AsyncGenerator<Uint8Array> {
    const { parts } = this.#require(id, owner);
    let last = 0;
    const chosen = manifest.split("<Part>").slice(1).map((text) => {
      const number = Number(/<PartNumber>\s*(\d+)/.exec(text)?.[1]);
      const part = parts.get(number);
      if (!part || !text.includes(part.md5)) {
        throw s3Error(400, "InvalidPart", `there is no such part ${number}`);
      }
      if (last >= (last = number)) {
        throw s3Error(400, "InvalidPartOrder", "the parts must be in order");
      }
      return part;
    });
    if (chosen.length === 0) throw s3Error(400, "MalformedXML", "no part is named");
    return (async function* (): AsyncGenerator<Uint8Array> {
      for (const { path } of chosen) yield* (await Deno.open(path)).readable;
    })();
  }

  async end(id: string, owner: string): Promise<void> {
    this.#require(id, owner);
    this.#uploads.delete(id);
    await Deno.remove(join(this.folder, id), { recursive: true });
  }

  /** Ends those that were begun more than a day ago. */
  async collect(): Promise<void> {
    for (const [id, { owner, begunAt }] of this.#uploads) {
      if (this.clock() - begunAt > DAY) await this.end(id, owner);
    }
  }

  #require(id: string, owner: string): Upload {
    const upload = this.#uploads.get(id);
    if (upload?.owner === owner) return upload;
    throw s3Error(404, "NoSuchUpload", "there is no such upload");
  }
}
