import { rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { MIB } from "../../../../lib/bytes.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { MusterError } from "../../../../lib/errors.ts";
import type { Parcel } from "../../gitback_verbs.ts";

const UNCLAIMED_MS = 10 * MINUTE;

/** Files on their way in or out. One goes when it has been read to its end, or is left alone. */
export class Parcels {
  readonly #timers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor(private readonly folder: string) {
    rmSync(folder, { recursive: true, force: true });
  }

  /** A name for a new file. */
  begin(): string {
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const name = crypto.randomUUID();
    this.#keep(name);
    return name;
  }

  pathOf(name: string): string {
    if (!this.#timers.has(name)) throw new MusterError("gone", "the transfer has lapsed");
    this.#keep(name);
    return `${this.folder}/${name}`;
  }

  async make(write: (path: string) => Promise<void>): Promise<Parcel> {
    const name = this.begin();
    try {
      await write(this.pathOf(name));
      return { name, size: (await Deno.stat(this.pathOf(name))).size };
    } catch (error) {
      this.drop(name);
      throw error;
    }
  }

  /** Lends a file for the length of some work. */
  async lend<T>(work: (path: string) => Promise<T>, name: string = this.begin()): Promise<T> {
    const path = this.pathOf(name);
    clearTimeout(this.#timers.get(name));
    try {
      return await work(path);
    } finally {
      this.drop(name);
    }
  }

  async read(name: string, offset: number): Promise<Uint8Array> {
    await using file = await open(this.pathOf(name));
    const { size } = await file.stat();
    const piece = new Uint8Array(Math.max(0, Math.min(MIB, size - offset)));
    const { bytesRead } = await file.read(piece, 0, piece.length, offset);
    if (offset + bytesRead >= size) this.drop(name);
    return piece.subarray(0, bytesRead);
  }

  drop(name: string): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
    rmSync(`${this.folder}/${name}`, { force: true });
  }

  #keep(name: string): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.set(name, setTimeout(() => this.drop(name), UNCLAIMED_MS));
  }
}
