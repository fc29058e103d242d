import { readdirSync } from "node:fs";
import { z } from "zod/v4";
import { type CatalogEntry, catalogEntry } from "../../../contract/swarm_curator.ts";
import { hasStatus, MusterError, STATUS, unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { retained, verifyEntry } from "../../../swarm/catalog.ts";
import type { Parts } from "./parts.ts";
import { isAway } from "./server_line.ts";

const record = z.object({
  entry: catalogEntry,
  /** Envoys by the ids of the files that they hold. */
  holders: z.record(z.string(), z.array(z.string())),
  /** The files that were pushed from here, and may exist nowhere else. */
  pushed: z.array(z.string()),
});
/** Files that were offered to the server under an artifact, with no answer heard. */
const doubts = z.array(z.object({ artifact: z.string(), file: z.string() }));
type Doubts = z.output<typeof doubts>;
export type Shelved = z.output<typeof record>;

/** The entries that this node has had to do with, remembered for when the server is away. */
export class Shelf {
  readonly #records = new Map<string, Shelved>();
  readonly #blocked = new Set<string>();
  readonly #folder: string;
  readonly #doubtsFile: JsonFile<Doubts>;
  #doubts: Doubts;

  constructor(private readonly parts: Parts) {
    this.#folder = `${parts.folder}/artifacts`;
    this.#doubtsFile = new JsonFile(`${parts.folder}/unanswered-pushes.json`, doubts);
    this.#doubts = this.#doubtsFile.readIfSound() ?? [];
    for (const name of unlessMissing(() => readdirSync(this.#folder)) ?? []) {
      const kept = new JsonFile(`${this.#folder}/${name}`, record).readIfSound();
      if (kept) this.#records.set(kept.entry.body.artifact_id, kept);
    }
  }

  get(id: string): Shelved | undefined {
    return this.#records.get(id);
  }

  all(): Shelved[] {
    return [...this.#records.values()];
  }

  isBlocked(id: string): boolean {
    return this.#blocked.has(id) || this.parts.orders().blockedArtifacts.includes(id);
  }

  /** New orders say for themselves what is blocked. */
  ordersChanged(): void {
    this.#blocked.clear();
  }

  /** The newest entry that can be had. One older than that held, as after a restore, is not taken. */
  async refresh(id: string): Promise<Shelved | undefined> {
    try {
      const fresh = await this.#ask(id);
      if (fresh.blocked) this.#blocked.add(id);
      else this.#blocked.delete(id);
      return this.keep(fresh.entry, { holders: fresh.holders });
    } catch (error) {
      const status = error instanceof MusterError ? error.status : undefined;
      const held = this.#records.get(id);
      if (status === STATUS.notFound || held && status === STATUS.unavailable) return held;
      throw error;
    }
  }

  keep(entry: CatalogEntry, more: Partial<Omit<Shelved, "entry">>): Shelved {
    const id = entry.body.artifact_id;
    const held = this.#records.get(id);
    const newest = held && held.entry.body.serial > entry.body.serial ? held.entry : entry;
    const next = { holders: {}, pushed: [], ...held, ...more, entry: newest };
    const lasting = (own?: Shelved): string =>
      JSON.stringify([
        own?.entry.signature,
        own?.pushed,
        Object.values(own?.holders ?? {}).flat().sort(),
      ]);
    if (lasting(next) !== lasting(held)) {
      Deno.mkdirSync(this.#folder, { recursive: true });
      new JsonFile(`${this.#folder}/${id}.json`, record).write(next);
    }
    this.#records.set(id, next);
    return next;
  }

  /** The files that may exist nowhere else. */
  pinned(): string[] {
    return this.all()
      .flatMap((own) => this.filesOf(own).filter((id) => own.pushed.includes(id)))
      .concat(this.#doubts.map(({ file }) => file));
  }

  /** Gives the server an entry. Its file stays pinned if the answer is lost, until `settle`. */
  async publish(
    entry: CatalogEntry,
    { user, file }: { user: string; file?: string },
  ): Promise<void> {
    const artifact = entry.body.artifact_id;
    const doubt = file === undefined ? undefined : { artifact, file };
    if (doubt) this.#saveDoubts([...this.#doubts, doubt]);
    try {
      await this.parts.server.ask((api, signal) => api.putCatalogEntry({ entry, user, signal }));
    } catch (error) {
      if (!isAway(error)) this.#forget(doubt);
      throw error;
    }
    this.#keepPushed(entry, file);
    this.#forget(doubt);
  }

  /** Asks what became of pushes that had no answer, and are not `underWay`. Gives how many. */
  async settle(underWay: readonly string[]): Promise<number> {
    const open = this.#doubts.filter(({ file }) => !underWay.includes(file));
    for (const doubt of open) {
      const fresh = await this.#ask(doubt.artifact)
        .catch((error) => hasStatus(error, STATUS.notFound) ? undefined : Promise.reject(error));
      if (fresh) this.#keepPushed(fresh.entry, doubt.file);
      this.#forget(doubt);
    }
    return open.length;
  }

  /** The ids of an entry's files that retention still keeps. */
  filesOf({ entry }: Shelved): string[] {
    return retained(entry.body, this.parts.orders().curator, Date.now())
      .flatMap(({ platforms }) => platforms.map(({ chunks_sha256 }) => chunks_sha256));
  }

  async #ask(id: string): Promise<Omit<Shelved, "pushed"> & { blocked: boolean }> {
    const fresh = await this.parts.server.ask((api, signal) =>
      api.getCatalogEntry({ artifact_id: id, signal })
    );
    const entry = catalogEntry.parse(fresh.entry);
    verifyEntry(entry, id);
    return { ...fresh, entry };
  }

  #keepPushed(entry: CatalogEntry, file: string | undefined): void {
    const pushed = new Set([...this.get(entry.body.artifact_id)?.pushed ?? [], file ?? []].flat());
    this.keep(entry, { pushed: [...pushed] });
  }

  #forget(doubt: Doubts[number] | undefined): void {
    if (doubt) this.#saveDoubts(this.#doubts.filter((own) => own !== doubt));
  }

  #saveDoubts(next: Doubts): void {
    this.#doubtsFile.write(next);
    this.#doubts = next;
  }
}
