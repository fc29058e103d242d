/** Fetches one blob from several peers at once, and from the server only what they lack. */
import type { Blob, Urgency } from "../contract/swarm.ts";
import { formatDuration, SECOND } from "../lib/duration.ts";
import { describeError, MusterError, STATUS } from "../lib/errors.ts";
import { backoff, Bell } from "../lib/timers.ts";
import { ChunkList, hasChunk, release } from "./chunks.ts";
import type { PartialBlob } from "./partial.ts";
import type { BlobStore } from "./store.ts";

/** A peer, as a transfer sees it. It refuses with a 429 while it is busy. */
export interface Source {
  id: string;
  name: string;
  /** A bit for each chunk that it has. */
  map(signal: AbortSignal): Promise<Uint8Array>;
  get(part: number | "list", signal: AbortSignal): Promise<Uint8Array>;
}

export interface TransferOptions {
  store: BlobStore;
  /** Asked again and again, since peers come and go. */
  sources(): Source[];
  /** It refuses with a 409 what a peer should have. */
  origin(part: number | "list", urgency: Urgency, signal: AbortSignal): Promise<Uint8Array>;
  /** How long a chunk may take before another is asked for it too. */
  slowMs: number;
  /** How long without any progress before it gives up. */
  patienceMs: number;
  onProgress?(): void;
  onFault?(name: string, problem: string): void;
  signal: AbortSignal;
}

const AT_ONCE = 6;
const AT_ONCE_FROM_ONE = 2;
const TICK_MS = 100;
const MAP_MS = 300;
const REST = { firstMs: 400, longestMs: 4 * SECOND };

interface Supplier {
  name: string;
  inFlight: number;
  /** Refusals and failures in a row. */
  setbacks: number;
  restUntil: number;
}

interface Neighbour extends Supplier {
  map: Uint8Array;
  /** When to ask for its map again. */
  mapDueAt: number;
  standing: "unknown" | "reachable" | "unreachable" | "corrupt";
}

export class Transfer {
  readonly #neighbours = new Map<string, Neighbour>();
  readonly #server: Supplier = { name: "the server", inFlight: 0, setbacks: 0, restUntil: 0 };
  /** When each chunk that is on its way was last asked for. */
  readonly #asked = new Map<number, number>();
  readonly #writes = new Set<Promise<unknown>>();
  readonly #bell = new Bell();
  readonly #over = new AbortController();
  readonly #startedAt = performance.now();
  #peersHelpedAt = this.#startedAt;
  #progressAt = this.#startedAt;
  #problem = "no peer has it";
  #fatal: unknown;

  constructor(private readonly blob: Blob, private readonly options: TransferOptions) {}

  /** How many peers cannot be reached, or have sent a wrong chunk. */
  get unusable(): number {
    const lost = ({ standing }: Neighbour): boolean => /unreachable|corrupt/.test(standing);
    return [...this.#neighbours.values()].filter(lost).length;
  }

  async run(): Promise<void> {
    const { store } = this.options;
    const { chunks_sha256: id, size } = this.blob;
    if (store.has(id)) return;
    store.requireRoom(size, id);
    try {
      await store.receive(await this.#findList(), async (partial) => {
        try {
          this.#progressAt = performance.now();
          while (!partial.whole) {
            this.#ask(partial);
            await this.#pause();
          }
        } finally {
          this.#over.abort();
          await Promise.allSettled(this.#writes);
        }
      });
    } finally {
      this.#over.abort();
    }
  }

  /** Asks the peers that have any of it, and the server if none does. */
  async #findList(): Promise<ChunkList> {
    const { store, origin } = this.options;
    const kept = store.listOf(this.blob.chunks_sha256);
    let list = kept && ChunkList.of(this.blob, kept);
    const take = (bytes: Uint8Array): boolean => Boolean(list ??= ChunkList.of(this.blob, bytes));
    for (; !list; await this.#pause()) {
      for (const [source, neighbour] of this.#survey()) {
        if (neighbour.inFlight > 0 || !neighbour.map.some(Boolean)) continue;
        void this.#request(neighbour, () => source.get("list", this.#over.signal), take);
      }
      if (this.#server.inFlight > 0 || this.#server.restUntil > performance.now()) continue;
      void this.#request(
        this.#server,
        () => origin("list", this.#urgency, this.#over.signal),
        take,
      );
    }
    return list;
  }

  #ask(partial: PartialBlob): void {
    const { origin, slowMs } = this.options;
    const { signal } = this.#over;
    const now = performance.now();
    const awaited = (index: number): boolean =>
      now - (this.#asked.get(index) ?? -Infinity) < slowMs;
    const fill = (
      supplier: Supplier,
      offers: (index: number) => boolean,
      get: (index: number) => Promise<Uint8Array>,
    ): void => {
      while (supplier.inFlight < AT_ONCE_FROM_ONE) {
        if ([...this.#asked.keys()].filter(awaited).length >= AT_ONCE) return;
        const wanted = (own: number): boolean => !partial.has(own) && offers(own) && !awaited(own);
        const index = anyOf(partial.list.count, wanted);
        if (index === undefined) return;
        this.#asked.set(index, now);
        const take = (chunk: Uint8Array): Promise<boolean> => this.#store(partial, index, chunk);
        void this.#request(supplier, () => get(index), take).then(() => {
          if (this.#asked.get(index) === now) this.#asked.delete(index);
          this.#bell.ring();
        });
      }
    };
    const usable = this.#survey();
    const neighbours = [...this.#neighbours.values()];
    const surveyed = now - this.#startedAt > slowMs ||
      neighbours.every(({ standing }) => standing !== "unknown");
    if (surveyed && this.#server.restUntil <= now) {
      const urgency = this.#urgency;
      const unseen = (index: number): boolean =>
        !neighbours.some(({ map }) => hasChunk(map, index));
      fill(
        this.#server,
        (own) => urgency !== "none" || unseen(own),
        (own) => origin(own, urgency, signal),
      );
    }
    for (const [source, neighbour] of usable) {
      fill(neighbour, (own) => hasChunk(neighbour.map, own), (own) => source.get(own, signal));
    }
  }

  get #urgency(): Urgency {
    const idleMs = performance.now() - this.#peersHelpedAt;
    if (this.unusable === this.#neighbours.size && idleMs > this.options.slowMs) return "alone";
    return idleMs > 2 * this.options.slowMs ? "stalled" : "none";
  }

  /** Refreshes the maps that are due, and gives the peers that can be asked now, shuffled. */
  #survey(): [Source, Neighbour][] {
    const now = performance.now();
    const sources = this.options.sources();
    for (const id of this.#neighbours.keys()) {
      if (!sources.some((source) => source.id === id)) this.#neighbours.delete(id);
    }
    const usable: [Source, Neighbour][] = [];
    for (const source of sources) {
      const fresh = { inFlight: 0, setbacks: 0, restUntil: 0, mapDueAt: 0, map: new Uint8Array() };
      const neighbour = this.#neighbours.get(source.id) ??
        { ...fresh, name: source.name, standing: "unknown" };
      this.#neighbours.set(source.id, neighbour);
      if (neighbour.standing === "corrupt" || neighbour.restUntil > now) continue;
      if (neighbour.mapDueAt <= now) void this.#refresh(source, neighbour);
      usable.splice(Math.floor(Math.random() * (usable.length + 1)), 0, [source, neighbour]);
    }
    return usable;
  }

  async #refresh(source: Source, neighbour: Neighbour): Promise<void> {
    neighbour.mapDueAt = Infinity;
    try {
      const map = await source.map(this.#over.signal);
      if (neighbour.standing !== "corrupt") {
        Object.assign(neighbour, { map, standing: "reachable" });
      }
    } catch (error) {
      this.#setBack(neighbour, error);
    }
    neighbour.mapDueAt = performance.now() + MAP_MS;
    this.#bell.ring();
  }

  async #request(
    supplier: Supplier | Neighbour,
    get: () => Promise<Uint8Array>,
    take: (bytes: Uint8Array) => boolean | Promise<boolean>,
  ): Promise<void> {
    supplier.inFlight++;
    try {
      if (await take(await get())) {
        [supplier.setbacks, this.#progressAt] = [0, performance.now()];
        if (supplier !== this.#server) this.#peersHelpedAt = this.#progressAt;
        this.#bell.ring();
        return this.options.onProgress?.();
      }
      this.#setBack(supplier, new Error(`${supplier.name} sent a chunk that is not right`));
      this.options.onFault?.(supplier.name, this.#problem);
      if ("standing" in supplier) supplier.standing = "corrupt";
    } catch (error) {
      this.#setBack(supplier, error);
    } finally {
      supplier.inFlight--;
    }
  }

  async #store(partial: PartialBlob, index: number, chunk: Uint8Array): Promise<boolean> {
    this.#over.signal.throwIfAborted();
    const write = partial.put(index, chunk);
    this.#writes.add(write);
    try {
      return await write;
    } catch (error) {
      // Our own disk has failed, and another supplier would not help.
      throw this.#fatal = error;
    } finally {
      this.#writes.delete(write);
      release(chunk);
    }
  }

  #setBack(supplier: Supplier | Neighbour, error: unknown): void {
    const status = error instanceof MusterError ? error.status : undefined;
    const busy = status === STATUS.overloaded;
    supplier.restUntil = performance.now() + (busy ? TICK_MS : backoff(supplier.setbacks++, REST));
    if (busy || status === STATUS.conflict) return;
    this.#problem = describeError(error);
    if (!("standing" in supplier) || supplier.standing === "corrupt") return;
    Object.assign(supplier, { map: new Uint8Array(), standing: "unreachable" });
  }

  async #pause(): Promise<void> {
    const { signal, patienceMs } = this.options;
    await this.#bell.wait(TICK_MS, signal);
    signal.throwIfAborted();
    if (this.#fatal) throw this.#fatal;
    if (performance.now() - this.#progressAt < patienceMs) return;
    const message = `nothing has arrived for ${formatDuration(patienceMs)}: ${this.#problem}`;
    throw new MusterError("unavailable", message);
  }
}

/** One of the numbers below `count` that pass. Starting anywhere gives each peer different chunks. */
function anyOf(count: number, passes: (index: number) => boolean): number | undefined {
  const start = Math.floor(Math.random() * count);
  for (let step = 0; step < count; step++) {
    if (passes((start + step) % count)) return (start + step) % count;
  }
}
