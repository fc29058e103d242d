import { writeAtomic } from "../../../lib/atomic_file.ts";
import { unlessMissing } from "../../../lib/errors.ts";

/** An entry of the chain, by its id and hash. */
export interface Link {
  id: number;
  hash: string;
}

/** What the first entry follows. */
export const GENESIS: Link = { id: 0, hash: "0".repeat(64) };

/**
 * The chain's last entry, kept outside the database: a chain with its end cut off is still a valid
 * chain, and only this can tell. It is written after the commit, so it may lag and never leads.
 */
export class HeadFile {
  /** `undefined` when the file was missing or damaged. */
  readonly found: Link | undefined;
  readonly #file: Deno.FsFile;

  constructor(path: string) {
    const text = unlessMissing(() => Deno.readTextFileSync(path)) ?? "";
    const [, id, hash] = /^(\d{16}) ([0-9a-f]{64})\n$/.exec(text) ?? [];
    this.found = hash ? { id: Number(id), hash } : undefined;
    if (!this.found) writeAtomic(path, "");
    this.#file = Deno.openSync(path, { write: true });
  }

  /** One small write of a fixed size, in place, which a crash cannot tear. */
  write(link: Link): void {
    this.#file.seekSync(0, Deno.SeekMode.Start);
    this.#file.writeSync(headBytes(link));
  }

  close(): void {
    this.#file.close();
  }
}

/** What the file holds. */
export function headBytes({ id, hash }: Link): Uint8Array {
  return new TextEncoder().encode(`${String(id).padStart(16, "0")} ${hash}\n`);
}
