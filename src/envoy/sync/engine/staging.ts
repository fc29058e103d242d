import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { open } from "node:fs/promises";
import { sha256 } from "../../../lib/digest.ts";
import { DAY } from "../../../lib/duration.ts";
import { hasStatus, MusterError, STATUS, unlessMissing } from "../../../lib/errors.ts";
import type { Entry } from "./entries.ts";

/** Gives a file's bytes from an offset on. A 503 means that it may be asked again later. */
export type Source = (
  entry: Entry,
  offset: number,
) => AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const ABANDONED_MS = 7 * DAY;

/** Where files are put together, so that only whole and verified ones appear in the folder. */
export class Staging {
  constructor(private readonly folder: string) {}

  /** A place for a file that is made here. */
  pathFor(key: string): string {
    unlessExists(() => Deno.mkdirSync(this.folder, { mode: 0o700 }));
    return `${this.folder}/${sha256(key)}`;
  }

  /** Gives where it is. A transfer that was cut off goes on from where it had got to. */
  async fetch(entry: Entry, source: Source): Promise<string> {
    const path = this.pathFor(`${entry.path}\0${entry.content}`);
    // A crash can leave it linked into the folder, where it is no longer ours to write to.
    const left = unlessMissing(() => Deno.lstatSync(path));
    if (left && (left.nlink !== 1 || (left.mode! & 0o777) !== 0o600)) Deno.removeSync(path);
    try {
      const digest = createHash("sha256");
      let size = 0;
      await using file = await open(path, "a", 0o600);
      if (left) {
        for await (const piece of fs.createReadStream(path)) {
          digest.update(piece);
          size += piece.length;
        }
      }
      for await (const piece of size < entry.size ? source(entry, size) : []) {
        if ((size += piece.length) > entry.size) break;
        digest.update(piece);
        await file.writeFile(piece);
      }
      if (size !== entry.size || digest.digest("hex") !== entry.content) {
        throw new MusterError("conflict", "what arrived is not what was announced");
      }
      await file.sync();
      return path;
    } catch (error) {
      if (!hasStatus(error, STATUS.unavailable)) fs.rmSync(path, { force: true });
      throw error;
    }
  }

  prune(now: number): void {
    for (const name of unlessMissing(() => fs.readdirSync(this.folder)) ?? []) {
      const path = `${this.folder}/${name}`;
      const changed = unlessMissing(() => Deno.lstatSync(path))?.ctime?.getTime() ?? now;
      if (now - changed > ABANDONED_MS) fs.rmSync(path, { force: true });
    }
  }
}

/** Unlike a recursive `mkdir`, it does not bring back a folder that has gone. */
function unlessExists(make: () => void): void {
  try {
    make();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}
