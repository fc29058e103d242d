import * as fs from "node:fs";
import { posix } from "node:path";
import { syncFolder } from "../../../lib/atomic_file.ts";
import { MIB } from "../../../lib/bytes.ts";
import { errorCode, MusterError, unlessMissing } from "../../../lib/errors.ts";
import { META, parentsOf } from "./entries.ts";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

/** What tells that a file or a link has changed, without reading it. */
export function stampOf({ ino, size, mtime, ctime, isDirectory }: Deno.FileInfo): string {
  return isDirectory ? "" : `${ino} ${size} ${mtime?.getTime()} ${ctime?.getTime()}`;
}

/** Whether another write could still leave the same stamp. Some file systems count in seconds. */
export function isFresh({ ctime }: Deno.FileInfo, now: number): boolean {
  const changed = ctime?.getTime() ?? now;
  return Math.abs(now - changed) < (changed % 1000 === 0 ? 2100 : 50);
}

export function changedMeanwhile(): MusterError {
  return new MusterError("conflict", "it changed meanwhile");
}

/** A synced folder's files. It follows no link, and enters no other file system. */
export class Disk {
  readonly meta: string;
  readonly #marker: Deno.FileInfo;
  readonly #unsynced = new Set<string>();
  #lost = false;

  constructor(readonly root: string) {
    this.meta = `${root}/${META}`;
    this.#marker = Deno.lstatSync(this.meta);
  }

  /** False for good, once the folder has been removed, moved, unmounted or mounted over. */
  get isThere(): boolean {
    try {
      const { dev, ino } = Deno.lstatSync(this.meta);
      this.#lost ||= dev !== this.#marker.dev || ino !== this.#marker.ino;
    } catch {
      this.#lost = true;
    }
    return !this.#lost;
  }

  requireThere(): void {
    if (!this.isThere) throw new MusterError("unavailable", "the folder is missing");
  }

  at(path: string): string {
    return `${this.root}/${path}`;
  }

  isOwnFolder(info: Deno.FileInfo | undefined): boolean {
    return info !== undefined && info.isDirectory && info.dev === this.#marker.dev;
  }

  /** For a path whose parents are known to be folders. */
  peek(path: string): Deno.FileInfo | undefined {
    return unlessMissing(() => Deno.lstatSync(this.at(path)));
  }

  /** Nothing, if it is absent or lies behind anything but folders of our own. */
  stat(path: string): Deno.FileInfo | undefined {
    const reachable = parentsOf(path).every((parent) => this.isOwnFolder(this.peek(parent)));
    return reachable ? this.peek(path) : undefined;
  }

  /** Where case is ignored, a path can be found and yet be another's. */
  isListed(path: string): boolean {
    const { dir, base } = posix.parse(path);
    const other = base === base.toLowerCase() ? base.toUpperCase() : base.toLowerCase();
    const twin = other !== base && this.peek(posix.join(dir, other));
    return !twin || twin.ino !== this.peek(path)?.ino ||
      fs.readdirSync(this.at(dir)).includes(base);
  }

  /** A regular file's bytes, from an offset, in pieces of at most 1 MiB. */
  *read(path: string, offset = 0): Generator<Uint8Array> {
    if (!this.stat(path)?.isFile) throw changedMeanwhile();
    const fd = fs.openSync(this.at(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      for (const { size } = fs.fstatSync(fd); offset < size;) {
        const piece = new Uint8Array(Math.min(MIB, size - offset));
        const length = fs.readSync(fd, piece, 0, piece.length, offset);
        if (length === 0) return;
        offset += length;
        yield piece.subarray(0, length);
      }
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Moves a file or link in from an absolute path, and never over anything. */
  moveIn(from: string, path: string): void {
    const to = this.at(path);
    this.touched(path);
    if (Deno.lstatSync(from).isFile) {
      try {
        // Unlike a rename, this fails if someone has just saved a file there.
        Deno.linkSync(from, to);
        return Deno.removeSync(from);
      } catch {
        // Or the file system has no hard links.
      }
    }
    if (this.peek(path)) throw changedMeanwhile();
    Deno.renameSync(from, to);
  }

  /** Says whether it was empty. */
  removeFolder(path: string): boolean {
    try {
      fs.rmdirSync(this.at(path));
      this.touched(path);
      return true;
    } catch (error) {
      if (["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return false;
      throw error;
    }
  }

  touched(path: string): void {
    this.#unsynced.add(posix.dirname(path));
  }

  /** The index must not get ahead of the disk: after a power cut, the old file would pass as new. */
  settle(): void {
    for (const folder of this.#unsynced) {
      if (folder === "." || this.isOwnFolder(this.stat(folder))) syncFolder(this.at(folder));
    }
    this.#unsynced.clear();
  }
}
