import { join } from "node:path";
import { type Blob, relayQuestion } from "../../../contract/swarm.ts";
import type { ArtifactFile } from "../../../contract/swarm_curator.ts";
import type { Clock } from "../../../lib/clock.ts";
import { DAY, HOUR, SECOND } from "../../../lib/duration.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import { settlesWithin } from "../../../lib/timers.ts";
import { shuffled } from "../../../swarm/shuffled.ts";
import { BlobStore } from "../../../swarm/store.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy } from "../envoys/mod.ts";
import type { Questions } from "../link/mod.ts";
import type { Substrate } from "../swarm/mod.ts";
import type { Catalog } from "./catalog.ts";

export interface RelayDeps {
  root: string;
  swarm: Substrate;
  questions: Questions;
  settings: Pick<Settings, "swarm">;
  clock: Clock;
}

/** Within the server's folder: what came through S3, of which there may be no other copy. */
export const UPLOADS = "swarm/artifacts";
const MOST_ASKED = 3;

/** Knows where each file is, and fetches one from an envoy for whoever cannot. */
export class Relay {
  readonly uploads: BlobStore;
  readonly #cache: BlobStore;
  /** The envoys that hold each file, and the other way about. */
  readonly #holders = new Map<string, Set<Envoy>>();
  readonly #holdings = new Map<Envoy, readonly string[]>();
  readonly #fetches = new Map<string, { file: Blob; from?: Envoy; done: Promise<void> }>();

  constructor(private readonly deps: RelayDeps, catalog: Catalog) {
    const { root, swarm: { hub, origin, gates }, settings } = deps;
    const pinned = (): Set<string> =>
      new Set(
        catalog.all().filter(({ uploaded }) => uploaded).flatMap(({ entry }) =>
          catalog.retained(entry.body)
        )
          .flatMap(({ platforms }) => platforms.map(({ chunks_sha256 }) => chunks_sha256)),
      );
    this.uploads = new BlobStore(join(root, UPLOADS), { quota: () => Infinity, pinned });
    const cached = { quota: () => settings.swarm.quota, pinned: () => new Set<string>() };
    this.#cache = new BlobStore(join(root, "swarm/relayed"), cached);
    for (const [envoy, { artifacts }] of hub.reports()) this.#note(envoy, artifacts);
    hub.listeners.push((envoy, { listening, artifacts }) =>
      listening && this.#note(envoy, artifacts)
    );
    origin.sources.push(async (envoy, { id, urgency }) => {
      const found = gates.admits(envoy, "curator") &&
        catalog.find((own) => own.chunks_sha256 === id)[0];
      if (!found) return undefined;
      catalog.requireUnblocked(found.listed.entry.body);
      if (this.uploads.has(id)) return this.uploads;
      const peered = urgency === "none" &&
        this.holdersOf(id).some((own) => own !== envoy && own.connected);
      const fetching = !peered && this.storeWith(found.file);
      if (fetching && await settlesWithin(fetching, SECOND)) return await fetching;
      throw new MusterError("conflict", "a peer has that");
    });
  }

  get bytes(): number {
    return this.uploads.bytes + this.#cache.bytes;
  }

  holdersOf(id: string): Envoy[] {
    return [...this.#holders.get(id) ?? []].filter((own) =>
      this.deps.swarm.gates.admits(own, "curator")
    );
  }

  /** An envoy has just pushed these, and its report is on its way. */
  pushed(envoy: Envoy, files: ArtifactFile[]): void {
    this.#note(envoy, [
      ...this.#holdings.get(envoy) ?? [],
      ...files.map((own) => own.chunks_sha256),
    ]);
  }

  /** A store that has a file, whole and with the digest that is claimed for it. */
  async storeWith(file: Blob): Promise<BlobStore> {
    const id = file.chunks_sha256;
    if (this.uploads.has(id)) return this.uploads;
    if (this.#cache.has(id)) return this.#cache;
    if (!this.#fetches.has(id)) {
      const done = Promise.resolve().then(() => this.#fetch(file)).finally(() =>
        this.#fetches.delete(id)
      );
      this.#fetches.set(id, { file, done });
    }
    await this.#fetches.get(id)!.done;
    return this.#cache;
  }

  /** Takes the upload that an envoy has been asked for. */
  async receive(envoy: Envoy, id: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    const { file, from } = this.#fetches.get(id) ?? {};
    if (!file || from !== envoy) {
      throw new MusterError("conflict", "the server has not asked for that");
    }
    const wrong = new MusterError(
      "invalid",
      `${envoy.hostname} sent other content than was signed for`,
    );
    async function* bounded(): AsyncGenerator<Uint8Array> {
      let size = 0;
      for await (const piece of content) {
        if ((size += piece.length) > file!.size) throw wrong;
        yield piece;
      }
    }
    await this.#cache.ingest(bounded(), ({ sha256, chunks_sha256 }) => {
      if (sha256 !== file.sha256 || chunks_sha256 !== id) throw wrong;
    });
  }

  /** Removes the uploads that retention has taken, and what nobody has had relayed for a week. */
  collect(): void {
    const now = this.deps.clock();
    this.uploads.collect(now - HOUR);
    this.#cache.collect(now - 7 * DAY);
  }

  async #fetch(file: Blob): Promise<void> {
    const { sha256, size, chunks_sha256: id } = file;
    this.#cache.requireRoom(size, id);
    let problem = "no envoy that holds it is connected";
    const holders = shuffled(this.holdersOf(id).filter(({ connected }) => connected));
    for (const envoy of holders.slice(0, MOST_ASKED)) {
      this.#fetches.get(id)!.from = envoy;
      await this.deps.questions.pose(relayQuestion, { sha256, size, chunks_sha256: id }, DAY)(envoy)
        .catch((error) => problem = describeError(error));
      if (this.#cache.has(id)) return;
    }
    throw new MusterError("unavailable", `the file cannot be relayed: ${problem}`);
  }

  #note(envoy: Envoy, ids: readonly string[]): void {
    for (const id of this.#holdings.get(envoy) ?? []) {
      const holders = this.#holders.get(id);
      if (holders?.delete(envoy) && holders.size === 0) this.#holders.delete(id);
    }
    this.#holdings.set(envoy, ids);
    for (const id of ids) this.#holders.set(id, (this.#holders.get(id) ?? new Set()).add(envoy));
  }
}
