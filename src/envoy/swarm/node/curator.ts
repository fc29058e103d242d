import type { ArtifactFile } from "../../../contract/swarm_curator.ts";
import { DAY, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import { blockedRefusal, resolve, verifyEntry } from "../../../swarm/catalog.ts";
import { ChunkList, Measure, release } from "../../../swarm/chunks.ts";
import { founderOf } from "../../../swarm/identity.ts";
import type { PartialBlob } from "../../../swarm/partial.ts";
import type { Asker } from "../../../swarm/rpc.ts";
import { type Caller, forCurator, forEnvoy } from "../verbs.ts";
import type { Content, Fetch } from "./content.ts";
import { type Parts, requireGrant } from "./parts.ts";
import type { Puddles } from "./puddle.ts";
import { Shelf } from "./shelf.ts";

const PROGRESS_MS = SECOND / 4;
const HOLDERS_MS = 3 * SECOND;

interface Pull {
  id: string;
  name: string;
  file: ArtifactFile;
  fetch?: Fetch;
  refreshedAt: number;
}

interface Push {
  partial: PartialBlob;
  /** Keeps the content if it is whole. */
  end(): Promise<void>;
}

/** Takes in what local users push, and fetches what they and the envoy pull. */
export class Curator {
  readonly shelf: Shelf;
  readonly #pulls = new WeakMap<object, Pull>();
  readonly #pushes = new WeakMap<object, Push>();
  /** The content that each open connection has shown it has. */
  readonly #brought = new Map<object, string>();

  constructor(private readonly parts: Parts, private readonly content: Content, puddles: Puddles) {
    const { local, server, orders } = parts;
    const shelf = this.shelf = new Shelf(parts);
    const allow = (asker: Caller): void => requireGrant(parts, asker, "curator");
    content.pins.push(() => shelf.pinned());
    // Room that is made for other content must not take a file between its arrival and its entry.
    content.pins.push(() => this.#brought.values());
    content.withheld.push((id) =>
      orders().blockedArtifacts.some((artifact) => {
        const own = shelf.get(artifact);
        return own !== undefined && shelf.filesOf(own).includes(id);
      })
    );

    local.on(forCurator.list, (_, asker) => {
      allow(asker);
      return server.ask((api, signal) => api.browseCatalog({ signal }));
    });
    local.on(forCurator.entry, async ({ id }, asker) => {
      allow(asker);
      return { entry: (await shelf.refresh(id))?.entry ?? null, retention: orders().curator };
    });
    local.on(forCurator.begin, async ({ bytes, ...blob }, asker) => {
      allow(asker);
      const list = ChunkList.of(blob, bytes);
      if (!list) throw new MusterError("invalid", "that is not the file's list of chunks");
      this.#brought.set(asker, list.id);
      void untilAborted(asker.closed).then(() => this.#brought.delete(asker));
      const wanted = await this.#begin(list, asker);
      content.store.markOriginal(list.id);
      return { wanted };
    });
    local.on(forCurator.put, async ({ index, bytes }, asker) => {
      const push = this.#pushes.get(asker);
      const taken = await push?.partial.put(index, bytes);
      release(bytes);
      if (!taken) throw new MusterError("invalid", "the file changed while it was being pushed");
      return {};
    });
    local.on(forCurator.publish, async ({ entry }, asker) => {
      allow(asker);
      const brought = this.#brought.get(asker);
      await this.#pushes.get(asker)?.end();
      if (brought && !content.store.has(brought)) {
        throw new MusterError("gone", "the file has left this host's store", {
          hint: "Push it again.",
        });
      }
      const { artifact_id: id, publisher, chain } = entry.body;
      verifyEntry(entry, id);
      if (founderOf(publisher, chain) !== puddles.founderFor(asker)) {
        throw new MusterError("forbidden", "that artifact is another puddle's");
      }
      await shelf.publish(entry, { user: asker.user!, file: brought });
      parts.changed();
      return {};
    });

    local.on(forCurator.open, async ({ id, ...wanted }, asker) => {
      allow(asker);
      const { body } = (await shelf.refresh(id))?.entry ?? {};
      if (!body) throw new MusterError("notFound", `there is no artifact ${id}`);
      if (shelf.isBlocked(id)) throw blockedRefusal(body.name);
      const { version, file } = resolve(body, wanted, {
        retention: orders().curator,
        now: Date.now(),
      });
      this.#pulls.set(asker, { id, name: body.name, file, refreshedAt: performance.now() });
      return { name: body.name, version: version.version, file };
    });
    local.on(forCurator.fetch, (_, asker) => this.#fetch(this.#pullOf(asker)));
    local.on(forCurator.read, async ({ index }, asker) => ({
      bytes: await content.store.read(this.#pullOf(asker).file.chunks_sha256, index),
    }));
    local.on(forCurator.doubt, async (_, asker) => {
      const id = this.#pullOf(asker).file.chunks_sha256;
      const measure = new Measure();
      await Array.fromAsync(content.store.stream(id), (chunk) => measure.add(chunk)).catch(
        () => {},
      );
      if (measure.end().blob.chunks_sha256 !== id) await content.evict(id);
      return {};
    });
    local.on(forEnvoy.upload, async ({ chunks_sha256: id }, { isEnvoy }) => {
      if (!isEnvoy || !this.held().includes(id)) {
        throw new MusterError("notFound", "it is not here");
      }
      await server.ask(
        (api, signal) => api.putRelayedBlob({ id, upload: content.paced(id), signal }),
        DAY,
      );
      return {};
    });
  }

  /** The artifacts' files that are here, whole. */
  held(): string[] {
    const ids = new Set(this.shelf.all().flatMap((own) => this.shelf.filesOf(own)));
    return [...ids].filter((id) => this.content.store.has(id)).sort();
  }

  async settlePushes(): Promise<void> {
    if (await this.shelf.settle([...this.#brought.values()])) this.parts.changed();
  }

  /** A tag that was set on another envoy may be all that keeps a file that was pushed here. */
  async refreshPushed(): Promise<void> {
    for (const { entry, pushed } of this.shelf.all()) {
      if (pushed.length > 0) await this.shelf.refresh(entry.body.artifact_id);
    }
  }

  async #begin(list: ChunkList, asker: Asker<Caller>): Promise<boolean> {
    const { store } = this.content;
    if (store.has(list.id)) return false;
    const opened = Promise.withResolvers<PartialBlob>();
    const filled = Promise.withResolvers<void>();
    const received = store.receive(list, (partial) => {
      opened.resolve(partial);
      return Promise.race([filled.promise, untilAborted(asker.closed)]);
    });
    received.catch(opened.reject);
    const end = (): Promise<void> => {
      filled.resolve();
      return received;
    };
    this.#pushes.set(asker, { partial: await opened.promise, end });
    return true;
  }

  #pullOf(asker: Caller): Pull {
    const pull = this.#pulls.get(asker);
    if (!pull) throw new MusterError("invalid", "no artifact has been opened");
    if (this.shelf.isBlocked(pull.id)) throw blockedRefusal(pull.name);
    return pull;
  }

  async #fetch(pull: Pull): Promise<{ have: number; whole: boolean }> {
    const { store } = this.content;
    const id = pull.file.chunks_sha256;
    pull.fetch ??= this.content.fetch(pull.file, () => this.shelf.get(pull.id)?.holders[id] ?? []);
    const whole = await settlesWithin(pull.fetch.done, PROGRESS_MS);
    if (whole) await pull.fetch.done;
    else if (performance.now() - pull.refreshedAt > HOLDERS_MS) {
      pull.refreshedAt = performance.now();
      this.shelf.refresh(pull.id).catch(() => {});
    }
    return { have: store.progress(id), whole };
  }
}
