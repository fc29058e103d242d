import { existsSync, rmSync } from "node:fs";
import { z } from "zod/v4";
import type { TrashRules } from "../../../contract/swarm_sync.ts";
import { MIB } from "../../../lib/bytes.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { compareText } from "../../../lib/text.ts";
import { changedMeanwhile, Disk, stampOf } from "./disk.ts";
import { covers, type Entry, entry, goneShape, META, sameContent } from "./entries.ts";
import { FileIndex, type Held } from "./file_index.ts";
import { Merge } from "./merge.ts";
import { Scan } from "./scan.ts";
import { type Source, Staging } from "./staging.ts";
import { Trash } from "./trash.ts";

/** How far a peer has followed a folder. One from an earlier opening starts again. */
export const cursor = z.object({ opening: z.string(), seq: z.int() });
export type Cursor = z.output<typeof cursor>;

export const changes = z.object({ entries: z.array(entry), cursor, more: z.boolean() });
export type Changes = z.output<typeof changes>;

/** What a scan takes a missing path for. `guard` deletes, unless most of the folder has gone. */
export type Absence = "guard" | "delete" | "forget";

/** Fewer deletions than this are never held. */
const FEW = 10;
const BATCH = { entries: 64, bytes: 16 * MIB };
const FETCHES_AT_ONCE = 8;

/**
 * One host's copy of a synced folder. Its index lies inside it, so a folder that is missing or
 * unmounted has none, and can delete nothing elsewhere.
 */
export class SyncedFolder {
  readonly disk: Disk;
  readonly index: FileIndex;
  readonly trash: Trash;
  readonly staging: Staging;
  /** How many files have gone at once, while that waits for the user's word. */
  held = 0;
  /** Settles at the next change. */
  changed: Promise<void>;
  readonly #opening = crypto.randomUUID();
  readonly #problems = { here: new Map<string, string>(), arriving: new Map<string, string>() };
  readonly #turns = new SerialQueue();
  readonly #takes = new SerialQueue();
  #announce = Promise.withResolvers<void>();
  #announced: number;
  #lastLost = 0;

  private constructor(root: string, public absence: Absence) {
    this.disk = new Disk(root);
    this.index = openIndex(`${this.disk.meta}/index.jsonl`);
    this.trash = new Trash(`${this.disk.meta}/trash`);
    this.staging = new Staging(`${this.disk.meta}/incoming`);
    this.changed = this.#announce.promise;
    this.#announced = this.index.seq;
  }

  /** Nothing, if it is not there or has never been synced. */
  static open(root: string, absence: Absence): SyncedFolder | undefined {
    return existsSync(`${root}/${META}`) ? new SyncedFolder(root, absence) : undefined;
  }

  /** What is in it already is kept, and synced. */
  static create(root: string, absence: Absence): SyncedFolder {
    Deno.mkdirSync(`${root}/${META}`, { recursive: true, mode: 0o700 });
    return new SyncedFolder(root, absence);
  }

  /** By path, why it is not being synced. */
  get problems(): Map<string, string> {
    return new Map([...this.#problems.arriving, ...this.#problems.here]);
  }

  /** Looks for changes, and gives the paths that were still changing and need another look. */
  scan(paths: Iterable<string> = [""], absence?: Absence): Promise<string[]> {
    return this.#inTurn(() => this.#scan(paths, absence));
  }

  /** A page of what has changed. */
  since(from: Cursor | null): Changes {
    const start = from?.opening === this.#opening ? from.seq : 0;
    const entries: Entry[] = [];
    let [seq, weight] = [start, 0];
    for (const held of start < this.index.seq ? this.index.all() : []) {
      if (held.seq <= start) continue;
      if (weight > MIB) return { entries, cursor: { opening: this.#opening, seq }, more: true };
      entries.push(held.entry);
      weight += JSON.stringify(held.entry).length;
      seq = held.seq;
    }
    return { entries, cursor: { opening: this.#opening, seq: this.index.seq }, more: false };
  }

  /** For a peer. Only what the index has under that digest is given. */
  read({ path, content }: Pick<Entry, "path" | "content">, offset: number): Iterable<Uint8Array> {
    const held = this.index.live(path)?.entry;
    if (held?.kind !== "file" || held.content !== content) throw changedMeanwhile();
    return this.disk.read(path, offset);
  }

  /**
   * Takes another host's versions, one for each path, and gives those that must be tried again.
   * Deletions come after all else, so a source that is cut off leaves no rename half done.
   */
  take(entries: readonly Entry[], source: Source): Promise<Entry[]> {
    return this.#takes.run(async () => {
      const merge = new Merge(this.disk, this.index, this.trash);
      const failed: Entry[] = [];
      for (const { path } of entries) this.#problems.arriving.delete(path);
      const fail = (entry: Entry, error: unknown): void => {
        if (hasStatus(error, STATUS.unavailable)) throw error;
        this.#problems.arriving.set(entry.path, describeError(error));
        failed.push(entry);
      };
      for (const batch of batchesOf(this.#inOrder(entries))) {
        this.#requireRunning();
        const staged = await this.#stage(batch, { source, merge, fail });
        await this.#inTurn(async () => {
          await this.#scan(staged.keys().map(({ path }) => path));
          this.#requireRunning();
          for (const [entry, place] of staged) {
            try {
              merge.apply(entry, place);
              if (place) rmSync(place, { force: true });
            } catch (error) {
              fail(entry, error);
            }
          }
        });
      }
      return failed;
    });
  }

  /** Deletes files, here and so everywhere. */
  remove(paths: readonly string[], { toTrash }: { toTrash: boolean }): Promise<void> {
    return this.#inTurn(() => {
      const merge = new Merge(this.disk, this.index, this.trash);
      for (const path of paths) {
        const [held, info] = [this.index.live(path), this.disk.stat(path)];
        if (!held || !info) continue;
        merge.discard({ ...held, stamp: stampOf(info) }, { toTrash });
        this.#bury(held);
      }
    });
  }

  tidy(rules: TrashRules, now: number): void {
    this.trash.prune(rules, now);
    this.staging.prune(now);
  }

  #inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#turns.run(async () => {
      this.disk.requireThere();
      try {
        return await work();
      } finally {
        this.disk.requireThere();
        this.disk.settle();
        this.index.save();
        if (this.#announced !== (this.#announced = this.index.seq)) {
          this.#announce.resolve();
          this.changed = (this.#announce = Promise.withResolvers()).promise;
        }
      }
    });
  }

  async #scan(paths: Iterable<string>, absence: Absence = this.absence): Promise<string[]> {
    const [scan, before] = [new Scan(this.disk, this.index), this.index.totals.files];
    const missing = await scan.run(this.held > 0 ? [""] : paths);
    this.disk.requireThere();
    const { here } = this.#problems;
    for (const path of here.keys()) if (scan.covers(path)) here.delete(path);
    for (const [path, why] of scan.problems) here.set(path, why);
    const lost = absence === "guard" ? this.#lostOf(missing) : 0;
    this.held = lost >= FEW && lost > before / 2 ? lost : 0;
    // A large removal that is still under way is judged as a whole, once it has ended.
    const growing = this.#lastLost !== (this.#lastLost = lost) && lost >= FEW;
    if (growing && this.held === 0) {
      return [
        ...scan.unsettled,
        ...missing.map(({ entry }) => entry.path),
      ];
    }
    for (const held of this.held > 0 ? [] : missing) {
      if (absence === "forget") this.index.forget(held.entry.path);
      else this.#bury(held);
    }
    return scan.unsettled;
  }

  /** How many files are not merely under another name. */
  #lostOf(missing: readonly Held[]): number {
    const files = missing.map(({ entry }) => entry).filter(({ kind }) => kind === "file");
    return [...Map.groupBy(files, ({ content }) => content)]
      .filter(([content, own]) => this.index.pathsWith(content).length === own.length)
      .reduce((sum, [, own]) => sum + own.length, 0);
  }

  #bury({ entry }: Held): void {
    const gone = this.index.next(entry.path, goneShape(entry));
    this.index.set({ entry: gone, stamp: "", doubtful: false });
  }

  #requireRunning(): void {
    this.disk.requireThere();
    if (this.held > 0) throw new MusterError("unavailable", "deletions are being held");
  }

  /** Folders; files, the small first; deletions, from the leaves up; and what replaces a folder. */
  #inOrder(entries: readonly Entry[]): Entry[] {
    const stageOf = ({ kind, path }: Entry): number =>
      kind === "folder"
        ? 0
        : kind === "gone"
        ? 2
        : this.index.live(path)?.entry.kind === "folder"
        ? 3
        : 1;
    return entries.filter((own) => !covers(this.index.get(own.path)?.entry, own))
      .map((entry) => ({ entry, stage: stageOf(entry) }))
      .sort((a, b) =>
        a.stage - b.stage || a.entry.size - b.entry.size ||
        compareText(a.entry.path, b.entry.path) * (a.stage === 2 ? -1 : 1)
      ).map(({ entry }) => entry);
  }

  /** Gives the entries that can be applied, in order, each with where its content is. */
  async #stage(
    batch: readonly Entry[],
    { source, merge, fail }: { source: Source; merge: Merge; fail(own: Entry, why: unknown): void },
  ): Promise<Map<Entry, string | undefined>> {
    const staged = new Map<Entry, string | undefined>(batch.map((own) => [own, undefined]));
    const fetch = async (wanted: Entry): Promise<string> => {
      const [twin] = wanted.size > 0 ? this.index.pathsWith(wanted.content) : [];
      const copied = twin && await this.staging.fetch(wanted, (_, at) => this.disk.read(twin, at))
        .catch(() => undefined);
      if (copied) merge.renamed.add(twin);
      return copied || await this.staging.fetch(wanted, source);
    };
    const waiting = batch.filter((own) => {
      const ours = this.index.live(own.path)?.entry;
      return own.kind === "file" && !(ours && sameContent(ours, own));
    });
    const ends = await Promise.allSettled(Array.from({ length: FETCHES_AT_ONCE }, async () => {
      for (let own: Entry | undefined; (own = waiting.shift());) {
        try {
          staged.set(own, await fetch(own));
        } catch (error) {
          staged.delete(own);
          fail(own, error);
        }
      }
    }));
    for (const end of ends) if (end.status === "rejected") throw end.reason;
    return staged;
  }
}

function* batchesOf(entries: readonly Entry[]): Generator<Entry[]> {
  let [batch, bytes]: [Entry[], number] = [[], 0];
  for (const entry of entries) {
    if (batch.length === BATCH.entries || batch.length > 0 && bytes + entry.size > BATCH.bytes) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.size;
  }
  if (batch.length > 0) yield batch;
}

/** Without an index every file is new, and meets the other hosts' as an equal. Nothing is deleted. */
function openIndex(path: string): FileIndex {
  try {
    return new FileIndex(path);
  } catch (error) {
    if (!hasStatus(error, STATUS.invalid)) throw error;
    Deno.removeSync(path);
    return new FileIndex(path);
  }
}
