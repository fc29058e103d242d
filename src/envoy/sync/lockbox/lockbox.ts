import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { z } from "zod/v4";
import { describeError, MusterError, unlessMissing } from "../../../lib/errors.ts";
import { JsonFile } from "../../../lib/json_file.ts";
import { SerialQueue } from "../../../lib/serial_queue.ts";
import { compareText, count } from "../../../lib/text.ts";
import { stampOf } from "../engine/disk.ts";
import { folderShape } from "../engine/entries.ts";
import { SyncedFolder } from "../engine/folder.ts";
import type { Discarded } from "../restore.ts";
import { keyFrom, type LockboxKey } from "./keys.ts";
import { Vault } from "./vault.ts";

/** On the disk while there may be plaintext, so that locking can be finished without a passphrase. */
const opening = z.object({ recipient: z.string(), naming: z.string(), closing: z.boolean() });

interface Places {
  /** Where the plaintext is while it is unlocked. */
  plain: string;
  /** Of the record that it is. */
  record: string;
  vault(): SyncedFolder;
}

const WIPES = 3;

/** Keeps a plaintext folder level with the vault, while it has the keys. */
export class Lockbox {
  /** There while it is unlocked. */
  plain: SyncedFolder | undefined;
  readonly #record: JsonFile<z.output<typeof opening>>;
  readonly #queue = new SerialQueue();
  #keys: LockboxKey[] = [];
  #vault: Vault | undefined;

  constructor(private readonly places: Places) {
    this.#record = new JsonFile(places.record, opening);
  }

  get problems(): Map<string, string> {
    return new Map([...this.#vault?.problems ?? [], ...this.plain?.problems ?? []]);
  }

  /** It was being locked, or was open, when something stopped it. */
  get unfinished(): boolean {
    return !this.plain && this.#record.readIfSound() !== undefined;
  }

  /** What lies in the open although it is locked. */
  get leftovers(): string[] {
    return this.plain ? [] : unlessMissing(() => readdirSync(this.places.plain)) ?? [];
  }

  unlock(seeds: readonly string[]): Promise<void> {
    return this.#queue.run(async () => {
      if (this.unfinished) await this.#wipe();
      await this.#useKeys(seeds);
      this.#note({ closing: false });
      this.plain ??= SyncedFolder.create(this.places.plain, "guard");
      Deno.chmodSync(this.places.plain, 0o700);
      await this.plain.scan();
      await this.#level();
      if (seeds.length > 1) await this.#opened().reencryptTrash();
    });
  }

  /** Moves every item to the newest key. It writes no plaintext. */
  reencrypt(seeds: readonly string[]): Promise<number> {
    return this.#queue.run(async () => {
      try {
        await this.#useKeys(seeds);
        if (this.plain) this.#note({ closing: false });
        const vault = this.#opened();
        const stale = await vault.read();
        await vault.reencryptTrash();
        const [problem] = vault.problems.values();
        if (problem) throw new MusterError("conflict", problem);
        return stale;
      } finally {
        if (!this.plain) this.#dropKeys();
      }
    });
  }

  /** Passes on what has changed on either side. */
  level(): Promise<void> {
    return this.#queue.run(async () => void (this.plain && await this.#level()));
  }

  /** Gives what the user should be told. It throws, and keeps the plaintext, if any is unsaved. */
  lock(): Promise<string[]> {
    return this.#queue.run(async () => {
      try {
        return await this.#wipe();
      } finally {
        this.plain = undefined;
        this.#dropKeys();
      }
    });
  }

  discarded(): Promise<Discarded[]> {
    this.requirePlain();
    return this.#opened().discarded();
  }

  requirePlain(): SyncedFolder {
    if (this.plain) return this.plain;
    throw new MusterError("forbidden", "your lockbox is locked", {
      hint: 'Run "muster-envoy lockbox unlock".',
    });
  }

  async #level(): Promise<void> {
    const [plain, vault] = [this.plain!, this.#opened()];
    await vault.read();
    await vault.seal(plain);
    if (plain.held > 0) return;
    await vault.fill(plain);
    // What the vault has replaced is in the vault's own trash, encrypted.
    plain.trash.empty();
    if (!await vault.seal(plain)) return;
    await vault.read();
    await vault.prune(plain);
  }

  /** A file goes only once the vault has it, exactly as it is. */
  async #wipe(): Promise<string[]> {
    const record = this.#record.read();
    if (!record) return [];
    const plain = this.plain?.disk.isThere
      ? this.plain
      : SyncedFolder.open(this.places.plain, record.closing ? "forget" : "guard");
    const notes: string[] = [];
    if (plain) {
      const vault = this.#keys.length > 0
        ? this.#opened()
        : new Vault(this.places.vault(), record, []);
      await vault.folder.scan();
      await plain.scan(await plain.scan());
      if (plain.held > 0) {
        notes.push(`${count(plain.held, "file")} had gone at once, and stay in the lockbox`);
      }
      await vault.sealSurely(plain);
      // From here on, a file that is missing has been wiped, and not deleted.
      this.#record.write({ ...record, closing: true });
      plain.absence = "forget";
      for (let round = 0; round === 0 || plain.index.totals.files > 0; round++) {
        if (round === WIPES) {
          const [why = "it keeps changing"] = [...vault.problems, ...plain.problems].map((own) =>
            own.join(": ")
          );
          throw new MusterError(
            "conflict",
            `part of ${this.places.plain} is not encrypted: ${why}`,
          );
        }
        wipeSealed(plain, vault);
        await plain.scan();
        await vault.seal(plain);
      }
      rmSync(plain.disk.meta, { recursive: true });
      try {
        rmdirSync(this.places.plain);
      } catch (error) {
        const [why = describeError(error)] = [...plain.problems].map((own) => own.join(": "));
        const remains = readdirSync(this.places.plain).length > 0;
        if (remains) notes.push(`${this.places.plain} keeps what cannot be encrypted (${why})`);
      }
    }
    this.#record.remove();
    return notes;
  }

  async #useKeys(seeds: readonly string[]): Promise<void> {
    [this.#keys, this.#vault] = [await Promise.all(seeds.map(keyFrom)), undefined];
  }

  #dropKeys(): void {
    [this.#keys, this.#vault] = [[], undefined];
  }

  #note({ closing }: { closing: boolean }): void {
    const { recipient, naming } = this.#keys.at(-1)!;
    this.#record.write({ recipient, naming, closing });
  }

  #opened(): Vault {
    const folder = this.places.vault();
    if (this.#vault?.folder !== folder) {
      this.#vault = new Vault(folder, this.#keys.at(-1)!, this.#keys);
    }
    return this.#vault;
  }
}

function wipeSealed({ disk, index }: SyncedFolder, vault: Vault): void {
  const sealed = vault.sealedTags();
  const leavesFirst = [...index.all()].sort((a, b) => compareText(b.entry.path, a.entry.path));
  // One that will not go must not leave all the others in the open.
  const attempt = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      vault.problems.set(path, describeError(error));
    }
  };
  for (const { entry: { path, kind } } of leavesFirst.toReversed()) {
    attempt(path, () => {
      const info = kind === "folder" ? disk.stat(path) : undefined;
      // Nothing can be removed from a read-only folder.
      if (disk.isOwnFolder(info)) Deno.chmodSync(disk.at(path), folderShape(info!.mode!).mode);
    });
  }
  for (const { entry, stamp } of leavesFirst) {
    attempt(entry.path, () => {
      const info = entry.kind !== "gone" && sealed.has(vault.tagOf(entry)) && disk.stat(entry.path);
      if (!info || stampOf(info) !== stamp) return;
      if (info.isDirectory) disk.removeFolder(entry.path);
      else Deno.removeSync(disk.at(entry.path));
    });
  }
}
