import { createHash } from "node:crypto";
import { join } from "node:path";
import { AtomicFile } from "../../lib/atomic_file.ts";
import { unlessMissing } from "../../lib/errors.ts";
import type { Content } from "../../policy/policy.ts";
import type { TreeFile } from "../../policy/tree/files.ts";
import { diskFile } from "../../policy/tree/folder.ts";

/** The files that a policy names, by digest, so that drift is repaired with the server away. */
export class ContentStore {
  constructor(private readonly folder: string) {}

  has({ sha256, size }: Content): boolean {
    return unlessMissing(() => Deno.statSync(join(this.folder, sha256)))?.size === size;
  }

  /** Keeps nothing unless the bytes are exactly those that `content` describes. */
  async add(content: Content, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    Deno.mkdirSync(this.folder, { recursive: true });
    using file = new AtomicFile(join(this.folder, content.sha256));
    if (!await file.receive(chunks, content)) {
      throw new Error("the file that came does not match its digest");
    }
    file.commit();
  }

  /** Reading it to the end checks its digest. A damaged copy is dropped, to be fetched again. */
  file({ sha256, size }: Content): TreeFile {
    const path = join(this.folder, sha256);
    const present = (): boolean => this.has({ sha256, size });
    return {
      size,
      sha256,
      *chunks(): Generator<Uint8Array> {
        const digest = createHash("sha256");
        for (const chunk of present() ? diskFile(path, size).chunks() : []) {
          digest.update(chunk);
          yield chunk;
        }
        if (digest.digest("hex") === sha256) return;
        unlessMissing(() => Deno.removeSync(path));
        throw new Error("the envoy's copy of the source is damaged, and will be fetched again");
      },
    };
  }

  keepOnly(wanted: readonly Content[]): void {
    const names = new Set(wanted.map(({ sha256 }) => sha256));
    for (const { name } of unlessMissing(() => [...Deno.readDirSync(this.folder)]) ?? []) {
      if (!names.has(name)) Deno.removeSync(join(this.folder, name));
    }
  }
}
