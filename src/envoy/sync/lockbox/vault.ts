import { dirname } from "node:path";
import { syncFolder } from "../../../lib/atomic_file.ts";
import { sha256Of } from "../../../lib/digest.ts";
import { describeError, errorCode, hasStatus, STATUS } from "../../../lib/errors.ts";
import { compareText } from "../../../lib/text.ts";
import { slicer } from "../../../lib/timers.ts";
import { covers, type Entry } from "../engine/entries.ts";
import type { SyncedFolder } from "../engine/folder.ts";
import type { Discarded } from "../restore.ts";
import { type Item, newName, readItem, TAG_LENGTH, tagOf, writeItem } from "./items.ts";
import type { LockboxKey, SealingKey } from "./keys.ts";

/** How many items are added between two saves of the index. */
const BATCH = 64;

/**
 * The encrypted form of a lockbox: a synced folder of items, which are added and removed, and never
 * changed. To the plaintext folder it is just another peer.
 */
export class Vault {
  /** By an item's name or a file's path, why it could not be read or encrypted. */
  readonly problems: Map<string, string> = new Map();
  readonly #items = new Map<string, Item>();
  readonly #damaged = new Set<string>();
  /** By name, an item's digest when it was written, or was last decrypted to its end. */
  readonly #proven = new Map<string, string | undefined>();
  readonly #tags = new WeakMap<Entry, string>();

  /** `keys` has the present one last. Without any, it can only be added to. */
  constructor(
    readonly folder: SyncedFolder,
    private readonly sealing: SealingKey,
    private readonly keys: LockboxKey[],
  ) {}

  /** Encrypts each version that no item has yet, and says whether all now are. */
  async seal(plain: SyncedFolder): Promise<boolean> {
    const sealed = this.sealedTags();
    const due = [...plain.index.all()].map(({ entry }) => entry)
      .filter((own) => !sealed.has(this.tagOf(own)))
      // So that a rename is never heard of as a deletion alone.
      .sort((a, b) => Number(a.kind === "gone") - Number(b.kind === "gone"));
    const added = await this.#add(
      due.map((version) => ({ version, content: () => plain.read(version, 0) })),
    );
    return added.length === due.length;
  }

  /** Like {@link seal}, and also replaces each item that would not give its plaintext back. */
  async sealSurely(plain: SyncedFolder): Promise<void> {
    const live = [...plain.index.all()].filter(({ entry }) => entry.kind !== "gone");
    const needed = new Set(live.map(({ entry }) => this.tagOf(entry)));
    const [spoilt, pause] = [[] as string[], slicer()];
    for (const name of this.#names().filter((own) => needed.has(own.slice(0, TAG_LENGTH)))) {
      if (!await this.#isSound(name).catch(() => false)) spoilt.push(name);
      await pause();
    }
    for (const name of spoilt) this.#damaged.add(name);
    await this.seal(plain);
    const sealed = this.sealedTags();
    const replaced = spoilt.filter((name) => sealed.has(name.slice(0, TAG_LENGTH)));
    await this.folder.remove(replaced, { toTrash: false });
  }

  sealedTags(): Set<string> {
    const sound = this.#names().filter((name) => !this.#damaged.has(name));
    return new Set(sound.map((name) => name.slice(0, TAG_LENGTH)));
  }

  tagOf(version: Entry): string {
    if (!this.#tags.has(version)) this.#tags.set(version, tagOf(this.sealing, version));
    return this.#tags.get(version)!;
  }

  /** Opens the items that have arrived. Gives how many it has had to re-encrypt. */
  async read(): Promise<number> {
    await this.#openNew();
    const stale = [...this.#items].filter(([, { key }]) => key !== this.keys.at(-1));
    for (let start = 0; start < stale.length; start += BATCH) {
      const batch = stale.slice(start, start + BATCH);
      const sealed = this.sealedTags();
      await this.#add(
        batch.map(([, item]) => item).filter(({ version }) => !sealed.has(this.tagOf(version))),
      );
      // Each goes only once its successor is on the disk, so a crash leaves both.
      const now = this.sealedTags();
      const replaced = batch.filter(([name, { version }]) =>
        now.has(this.tagOf(version)) && !name.startsWith(this.tagOf(version))
      );
      await this.folder.remove(replaced.map(([name]) => name), { toTrash: false });
    }
    if (stale.length > 0) await this.#openNew();
    return stale.length;
  }

  /** Gives the plaintext folder the versions that it lacks. */
  async fill(plain: SyncedFolder): Promise<void> {
    const news = [...this.#items].map(([name, item]) => ({ ...item, name }))
      .filter(({ version }) => !covers(plain.index.get(version.path)?.entry, version));
    const rivals = [...Map.groupBy(news, ({ version }) => version.path).values()].map((all) =>
      all.filter((own) =>
        !all.some(({ version }) => covers(version, own.version) && !covers(own.version, version))
      )
    );
    for (let turn = 0; rivals.some((all) => all[turn]); turn++) {
      const items = new Map(
        rivals.flatMap((all) => all[turn] ?? []).map((own) => [own.version, own]),
      );
      await plain.take(
        [...items.keys()],
        (version, offset) => this.#contentOf(items.get(version)!, offset),
      );
    }
  }

  /** Moves to the trash the items that a later one, which is here, has taken the place of. */
  async prune(plain: SyncedFolder): Promise<void> {
    const sealed = this.sealedTags();
    const kept = new Set<string>();
    const [outdated, doubles]: [string[], string[]] = [[], []];
    for (const [name, { version }] of [...this.#items].sort(([a], [b]) => compareText(a, b))) {
      const latest = plain.index.get(version.path)?.entry;
      if (!latest || !covers(latest, version) || !sealed.has(this.tagOf(latest))) continue;
      const tag = this.tagOf(latest);
      // Of several that hold the same version, every host keeps the same one.
      if (!name.startsWith(tag)) outdated.push(name);
      else if (kept.size === kept.add(tag).size) doubles.push(name);
    }
    if (outdated.length > 0) await this.folder.remove(outdated, { toTrash: true });
    if (doubles.length > 0) await this.folder.remove(doubles, { toTrash: false });
  }

  /** The files in the trash, the oldest first. */
  async discarded(): Promise<Discarded[]> {
    const found: Discarded[] = [];
    for await (const { id, at, item: { version, content } } of this.#trashed()) {
      const { path, kind, size, mode } = version;
      if (kind === "file") {
        found.push({ id, at, path, size, open: () => ({ mode, bytes: content() }) });
      }
    }
    return found;
  }

  async reencryptTrash(): Promise<void> {
    for await (const { place, item } of this.#trashed()) {
      if (item.key === this.keys.at(-1)) continue;
      const staged = this.folder.staging.pathFor(place);
      await writeItem(staged, this.sealing, item).then(() => {
        Deno.renameSync(staged, place);
        syncFolder(dirname(place));
      }).catch((error) => this.problems.set(item.version.path, describeError(error)));
    }
  }

  async *#trashed(): AsyncGenerator<{ id: string; at: number; place: string; item: Item }> {
    const { trash } = this.folder;
    for (const own of [...trash.list()]) {
      const place = trash.locate(own);
      const item = await readItem(place, own.path, this.keys).catch(() => undefined);
      if (item) yield { ...own, place, item };
    }
  }

  /** Hashing is far quicker than decrypting, and is all that can be done without the keys. */
  async #isSound(name: string): Promise<boolean> {
    const { folder: { disk, index }, keys } = this;
    const digest = await sha256Of(disk.read(name));
    if (keys.length === 0) return digest === index.live(name)?.entry.content;
    if (digest === this.#proven.get(name)) return true;
    const { version, content } = await readItem(disk.at(name), name, keys);
    return version.kind !== "file" || await sha256Of(content()) === version.content;
  }

  #prove(name: string): void {
    this.#proven.set(name, this.folder.index.live(name)?.entry.content);
  }

  async *#contentOf(
    { name, content }: Item & { name: string },
    offset: number,
  ): AsyncGenerator<Uint8Array> {
    yield* content(offset);
    this.#prove(name);
  }

  async #openNew(): Promise<void> {
    const names = new Set(this.#names());
    for (const name of [...this.#items.keys(), ...this.#damaged]) {
      if (!names.has(name)) {
        for (const own of [this.#items, this.#damaged, this.#proven, this.problems]) {
          own.delete(name);
        }
      }
    }
    for (const name of names) {
      if (this.#items.has(name) || this.#damaged.has(name)) continue;
      try {
        this.#items.set(name, await readItem(this.folder.disk.at(name), name, this.keys));
      } catch (error) {
        if (errorCode(error) === "ENOENT") continue;
        this.#damaged.add(name);
        this.problems.set(name, describeError(error));
      }
    }
  }

  /** Gives the names of those that it could add. */
  async #add(versions: Parameters<typeof writeItem>[2][]): Promise<string[]> {
    const { folder, sealing, problems } = this;
    const names: string[] = [];
    let scanned = 0;
    for (const own of versions) {
      const name = newName(sealing, own.version);
      try {
        const staged = folder.staging.pathFor(name);
        await writeItem(staged, sealing, own);
        folder.disk.moveIn(staged, name);
        names.push(name);
        problems.delete(own.version.path);
      } catch (error) {
        if (!hasStatus(error, STATUS.conflict)) {
          problems.set(own.version.path, describeError(error));
        }
      }
      if (names.length - scanned >= BATCH) {
        await folder.scan(names.slice(scanned, scanned = names.length));
      }
    }
    if (names.length > scanned) await folder.scan(names.slice(scanned));
    for (const name of names) this.#prove(name);
    return names;
  }

  #names(): string[] {
    return [...this.folder.index.all().filter(({ entry }) => entry.kind === "file")]
      .map(({ entry }) => entry.path);
  }
}
