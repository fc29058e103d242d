import { readdirSync } from "node:fs";
import { z } from "zod/v4";
import { type CatalogEntry, catalogEntry } from "../../../contract/swarm_curator.ts";
import { MusterError, STATUS, unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { retained, verifyEntry } from "../../../swarm/catalog.ts";
import type { Parts } from "./parts.ts";

const record = z.object({
  entry: catalogEntry,
  /** Envoys by the ids of the files that they hold. */
  holders: z.record(z.string(), z.array(z.string())),
  /** The files that were pushed from here, and may exist nowhere else. */
  pushed: z.array(z.string()),
});
export type Shelved = z.output<typeof record>;

/** The entries that this node has had to do with, remembered for when the server is away. */
export class Shelf {
  readonly #records = new Map<string, Shelved>();
  readonly #blocked = new Set<string>();
  readonly #folder: string;

  constructor(private readonly parts: Parts) {
    this.#folder = `${parts.folder}/artifacts`;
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
      const fresh = await this.parts.server.ask((api, signal) =>
        api.getCatalogEntry({ artifact_id: id, signal })
      );
      const entry = catalogEntry.parse(fresh.entry);
      verifyEntry(entry, id);
      if (fresh.blocked) this.#blocked.add(id);
      else this.#blocked.delete(id);
      return this.keep(entry, { holders: fresh.holders });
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

  /** The ids of an entry's files that retention still keeps. */
  filesOf({ entry }: Shelved): string[] {
    return retained(entry.body, this.parts.orders().curator, Date.now())
      .flatMap(({ platforms }) => platforms.map(({ chunks_sha256 }) => chunks_sha256));
  }
}
