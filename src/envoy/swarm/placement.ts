import { createHash } from "node:crypto";
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod/v4";
import type { Cast, Delivery, Orders } from "../../contract/swarm.ts";
import { AtomicFile } from "../../lib/atomic_file.ts";
import { MINUTE } from "../../lib/duration.ts";
import { describeError, unlessMissing } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import { clip } from "../../lib/text.ts";
import { chunkCount, release } from "../../swarm/chunks.ts";
import type { Callee } from "../../swarm/rpc.ts";
import { filesOf, originalMark } from "../../swarm/store.ts";
import { digestAt } from "../resources/fs/content.ts";
import { Folders, inTheWay } from "../resources/fs/folders.ts";
import type { StateFolder } from "../state/folder.ts";
import { forEnvoy } from "./verbs.ts";

const placed = z.array(z.object({ sha256: z.string(), serial: z.int(), dest: z.string() }));
type Placed = z.output<typeof placed>;

/** Copies payloads from the node's store to their destinations, which takes root. */
export class Placement {
  readonly #file: JsonFile<Placed>;
  #placed: Placed;
  readonly #failures = new Map<string, { at: number; error: string }>();
  readonly #evicted = new Set<string>();

  /** `blobs` is the store's folder. */
  constructor(state: StateFolder, private readonly blobs: string) {
    this.#file = state.file("swarm-placed.json", placed);
    this.#placed = this.#file.readIfSound() ?? [];
  }

  /** Places what has arrived, once for each distribution. `arrived` goes by digest. */
  async place(casts: Cast[], arrived: ReadonlySet<string>, node: Callee): Promise<void> {
    for (const cast of casts) {
      if (!arrived.has(cast.sha256) || !this.#isOwed(cast, casts)) continue;
      if (Date.now() - (this.#failures.get(keyOf(cast))?.at ?? 0) < MINUTE) continue;
      await this.#attempt(keyOf(cast), () => this.#copy(cast, cast.dest!, node));
    }
  }

  /** Works with no node, since revoking must work with the gates shut. */
  async evict({ revoked, casts }: Orders): Promise<void> {
    for (const { sha256 } of casts) this.#evicted.delete(sha256);
    for (const { sha256, chunks_sha256: id } of revoked) {
      if (this.#evicted.has(sha256)) continue;
      await this.#attempt(sha256, async () => {
        this.#removeStored(id);
        for (const own of this.#placed) if (own.sha256 === sha256) await removeIfUnchanged(own);
        this.#keep(this.#placed.filter((own) => own.sha256 !== sha256));
        this.#evicted.add(sha256);
      });
    }
  }

  /** The node's account of each payload, and what has become of it since. */
  deliveries({ casts, revoked }: Orders, fetched: readonly Delivery[], held: string): Delivery[] {
    const blank = { bytes: 0, error: "", unreachable: 0 };
    const live = casts.map((cast): Delivery => {
      const { sha256, serial } = cast;
      const own = {
        ...fetched.find((one) => one.sha256 === sha256) ??
          { ...blank, sha256, state: "pending" as const },
        serial,
      };
      const error = this.#failures.get(keyOf(cast))?.error;
      if (error) return { ...own, state: "failed", error };
      if (own.state !== "complete" || !this.#isOwed(cast, casts)) return own;
      return { ...own, state: "fetching", error: held };
    });
    const gone = revoked.flatMap(({ sha256 }): Delivery[] => {
      if (this.#evicted.has(sha256)) return [{ ...blank, sha256, serial: 0, state: "evicted" }];
      const error = this.#failures.get(sha256)?.error;
      return error ? [{ ...blank, sha256, serial: 0, state: "failed", error }] : [];
    });
    return [...live, ...gone];
  }

  /** The folder is the node's, which could put a link in its place. What a user pushed stays. */
  #removeStored(id: string): void {
    using folders = new Folders();
    if (folders.find(join(this.blobs, originalMark(id)))?.stats) return;
    for (const name of filesOf(id)) {
      const entry = folders.find(join(this.blobs, name));
      if (entry) unlessMissing(() => unlinkSync(entry.at));
    }
  }

  /** Of several for one path, as an envoy that was away may find, only the latest is placed. */
  #isOwed({ dest, serial }: Cast, casts: readonly Cast[]): boolean {
    return dest !== null && !casts.some((own) => own.dest === dest && own.serial > serial) &&
      !this.#placed.some((own) => own.dest === dest && own.serial >= serial);
  }

  async #attempt(key: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.#failures.delete(key);
    } catch (error) {
      this.#failures.set(key, { at: Date.now(), error: clip(describeError(error), 900) });
    }
  }

  /** The digest is the signed orders', so the node cannot have root write anything else. */
  async #copy(
    { sha256, size, serial, mode, chunks_sha256: id }: Cast,
    dest: string,
    node: Callee,
  ): Promise<void> {
    using folders = new Folders();
    try {
      const entry = folders.prepare(dest);
      const { stats } = entry;
      if (stats && !stats.isFile() && !stats.isSymbolicLink()) throw inTheWay(dest, stats, "file");
      using file = new AtomicFile(entry.at, { mode });
      const digest = createHash("sha256");
      for (let index = 0; index < chunkCount(size); index++) {
        const { bytes } = await node.call(forEnvoy.read, { id, index }, { timeoutMs: MINUTE });
        digest.update(bytes);
        file.write(bytes);
        release(bytes);
      }
      if (digest.digest("hex") !== sha256) {
        await node.call(forEnvoy.discard, { id }, { timeoutMs: MINUTE });
        throw new Error("the copy in the store was damaged, and is being fetched again");
      }
      file.commit();
    } catch (error) {
      throw new Error(folders.readable(describeError(error)));
    }
    this.#keep([...this.#placed.filter((own) => own.dest !== dest), { sha256, serial, dest }]);
  }

  #keep(next: Placed): void {
    if (JSON.stringify(next) !== JSON.stringify(this.#placed)) this.#file.write(next);
    this.#placed = next;
  }
}

function keyOf({ sha256, serial }: Cast): string {
  return `${sha256} ${serial}`;
}

/** A file that somebody has changed or replaced is no longer the payload. */
async function removeIfUnchanged({ dest, sha256 }: Placed[number]): Promise<void> {
  using folders = new Folders();
  const entry = folders.find(dest);
  if (entry?.stats?.isFile() && await digestAt(entry, "sha256") === sha256) {
    Deno.removeSync(entry.at);
  }
}
