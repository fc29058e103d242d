import type { Blob, Peer } from "../../../contract/swarm.ts";
import { DAY, MINUTE, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { CHUNK_BYTES } from "../../../swarm/chunks.ts";
import { BlobStore } from "../../../swarm/store.ts";
import { Throttle } from "../../../swarm/throttle.ts";
import { type Source, Transfer } from "../../../swarm/transfer.ts";
import { forPeers } from "../verbs.ts";
import type { Parts } from "./parts.ts";

/** The store's folder, within the node's. */
export const BLOBS = "blobs";

/** More are told to come back, which sends them to a peer that is free. */
const UPLOADS_AT_ONCE = 4;
/** What nothing pins is kept this long after its last use, for peers. */
const SPARE_MS = 7 * DAY;

export interface Fetch {
  transfer: Transfer;
  done: Promise<void>;
  stop(): void;
}

/** The node's store: what it serves to peers, and what it is fetching from them. */
export class Content {
  readonly store: BlobStore;
  /** Subsystems add the ids that they need kept, and those that nobody may be sent. */
  readonly pins: (() => Iterable<string>)[] = [];
  readonly withheld: ((id: string) => boolean)[] = [];
  /** For all that the node sends. */
  readonly throttle: Throttle;
  readonly #fetches = new Map<string, Fetch>();
  #uploads = 0;

  constructor(private readonly parts: Parts) {
    const { orders, remote, folder } = parts;
    const pinned = (): Set<string> => new Set(this.pins.flatMap((own) => [...own()]));
    const rules = { quota: () => orders().quota, pinned };
    const store = this.store = new BlobStore(`${folder}/${BLOBS}`, rules);
    this.throttle = new Throttle(() => orders().bandwidth);
    const offered = (id: string): boolean => !this.withheld.some((own) => own(id));
    remote.on(
      forPeers.map,
      ({ id }) => ({ bytes: offered(id) ? store.mapOf(id) : new Uint8Array() }),
    );
    remote.on(forPeers.get, async ({ id, part }) => {
      const bytes = offered(id) &&
        (part === "list" ? store.listOf(id) : await this.#send(id, part));
      if (bytes) return { bytes };
      throw new MusterError("notFound", `${parts.hostname} does not have it`);
    });
  }

  /** Begins to fetch a blob from some envoys, or gives the fetch that is under way. */
  fetch(blob: Blob, holders: () => readonly string[]): Fetch {
    const id = blob.chunks_sha256;
    const known = this.#fetches.get(id);
    if (known) return known;
    const { peers, server, changed, log } = this.parts;
    const slowMs = 2 * SECOND + UPLOADS_AT_ONCE * this.throttle.timeFor(CHUNK_BYTES);
    const stopping = new AbortController();
    const transfer = new Transfer(blob, {
      store: this.store,
      sources: () => peers.among(holders()).map((peer) => this.#source(peer, id, 15 * slowMs)),
      origin: (part, urgency, over) =>
        server.ask(async (api, late) => {
          const signal = AbortSignal.any([over, late]);
          return (await api.swarmChunk({ id, index: String(part), urgency, signal })).bytes();
        }, 15 * slowMs),
      slowMs,
      patienceMs: MINUTE + 10 * slowMs,
      onProgress: changed,
      onFault: (peer, problem) => log.warn("left a peer out of a transfer", { peer, problem }),
      signal: stopping.signal,
    });
    const done = transfer.run().finally(() => {
      this.#fetches.delete(id);
      changed();
    });
    // Whoever began it may have left.
    done.catch(() => {});
    const fetch = { transfer, done, stop: () => stopping.abort(new Error("it was called off")) };
    this.#fetches.set(id, fetch);
    return fetch;
  }

  async evict(id: string): Promise<void> {
    const fetch = this.#fetches.get(id);
    fetch?.stop();
    await fetch?.done.catch(() => {});
    this.store.remove(id);
    this.parts.changed();
  }

  collect(): void {
    this.store.collect(Date.now() - SPARE_MS);
    this.parts.changed();
  }

  async #send(id: string, index: number): Promise<Uint8Array> {
    if (this.#uploads >= UPLOADS_AT_ONCE) throw new MusterError("overloaded", "it is busy");
    this.#uploads++;
    try {
      const chunk = await this.store.read(id, index);
      await this.throttle.take(chunk.length);
      return chunk;
    } finally {
      this.#uploads--;
    }
  }

  /** The whole of some content, no faster than the cap allows. */
  async *paced(id: string): AsyncGenerator<Uint8Array> {
    for await (const chunk of this.store.stream(id)) {
      await this.throttle.take(chunk.length);
      yield chunk;
    }
  }

  #source(peer: Peer, id: string, timeoutMs: number): Source {
    const line = this.parts.peers.line(peer);
    return {
      id: peer.envoy_id,
      name: peer.hostname,
      map: async (signal) => (await line.call(forPeers.map, { id }, { signal, timeoutMs })).bytes,
      get: async (part, signal) =>
        (await line.call(forPeers.get, { id, part }, { signal, timeoutMs })).bytes,
    };
  }
}
