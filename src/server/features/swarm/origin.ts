import type { Urgency } from "../../../contract/swarm.ts";
import type { Clock } from "../../../lib/clock.ts";
import { HOUR, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { CHUNK_BYTES, chunkCount } from "../../../swarm/chunks.ts";
import type { BlobStore } from "../../../swarm/store.ts";
import { Throttle } from "../../../swarm/throttle.ts";
import type { Envoy } from "../envoys/mod.ts";

/** Gives the store that has some content, if it is this subsystem's and the envoy may have it. */
export type ContentSource = (
  envoy: Envoy,
  wanted: { id: string; urgency: Urgency },
) => BlobStore | undefined | Promise<BlobStore | undefined>;

/** A chunk goes out again for a stalled envoy only after this, since the last taker may share it. */
const STALLED_MS = 5 * SECOND;
const MOST_WAITING = 64;

/** The server as the first source of content. It sends each chunk once, unless peers fail. */
export class Origin {
  readonly sources: ContentSource[] = [];
  sentBytes = 0;
  readonly #throttle: Throttle;
  readonly #given = new Map<
    string,
    { at: number; chunks: Map<number, { to: Envoy; at: number }> }
  >();
  #waiting = 0;

  constructor(bandwidth: number, private readonly clock: Clock) {
    this.#throttle = new Throttle(() => bandwidth);
  }

  async part(
    envoy: Envoy,
    { id, index, urgency }: { id: string; index: string; urgency: Urgency },
  ): Promise<Uint8Array> {
    let store: BlobStore | undefined;
    for (const source of this.sources) store ??= await source(envoy, { id, urgency });
    const list = index === "list" && store?.listOf(id);
    if (list) return this.#count(list.length).then(() => list);
    if (
      !store?.has(id) || !/^\d{1,6}$/.test(index) || Number(index) >= chunkCount(store.progress(id))
    ) {
      throw new MusterError("notFound", "the server does not have that for this envoy");
    }
    if (this.#waiting >= MOST_WAITING) throw new MusterError("overloaded", "the server is busy");
    this.#waiting++;
    try {
      this.#allot(envoy, { id, index: Number(index), urgency });
      // Read only when its turn has come, so that those who wait hold no memory.
      await this.#count(Math.min(CHUNK_BYTES, store.progress(id) - Number(index) * CHUNK_BYTES));
      return await store.read(id, Number(index));
    } finally {
      this.#waiting--;
    }
  }

  /** A download that is no part of a swarm's transfer, under the same cap. */
  async *paced(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      await this.#count(chunk.length);
      yield chunk;
    }
  }

  #allot(
    envoy: Envoy,
    { id, index, urgency }: { id: string; index: number; urgency: Urgency },
  ): void {
    const now = this.clock();
    for (const [own, { at }] of this.#given) if (now - at > HOUR) this.#given.delete(own);
    const { chunks } = this.#given.get(id) ?? { chunks: new Map() };
    this.#given.set(id, { at: now, chunks });
    const last = chunks.get(index);
    const patienceMs = STALLED_MS + this.#throttle.timeFor(this.#waiting * CHUNK_BYTES);
    const due = !last || last.to === envoy || !last.to.connected || urgency === "alone" ||
      urgency === "stalled" && now - last.at > patienceMs;
    if (!due) throw new MusterError("conflict", "a peer has that chunk");
    chunks.set(index, { to: envoy, at: now });
  }

  async #count(bytes: number): Promise<void> {
    await this.#throttle.take(bytes);
    this.sentBytes += bytes;
  }
}
