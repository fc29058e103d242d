/** Finds what the user has changed. */
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { describeError, hasStatus, STATUS } from "../../../lib/errors.ts";
import { sleep, slicer } from "../../../lib/timers.ts";
import { changedMeanwhile, type Disk, isFresh, stampOf } from "./disk.ts";
import { folderShape, isInside, META, parentsOf, sameContent, type Shape } from "./entries.ts";
import type { FileIndex, Held } from "./file_index.ts";

/** Many programs save by emptying a file first. One that was just emptied is given time to fill. */
const EMPTIED = { withinMs: 2000, waitMs: 200 };

/** One pass over some paths, and all that is under them. */
export class Scan {
  /** Why each could not be looked at. Nothing under one of these counts as deleted. */
  readonly problems: Map<string, string> = new Map();
  /** Files that were being written, and need another look. */
  readonly unsettled: string[] = [];
  readonly #roots = new Set<string>();
  readonly #seen = new Set<string>();
  readonly #pause = slicer();
  #hadFolders = false;

  constructor(private readonly disk: Disk, private readonly index: FileIndex) {}

  /** Records what is new or changed, and gives what is missing. `""` is the whole folder. */
  async run(paths: Iterable<string>): Promise<Held[]> {
    for (const path of paths) this.#roots.add(this.#rootFor(path));
    for (const root of this.#roots) {
      this.#hadFolders ||= root === "" || this.index.live(root)?.entry.kind === "folder";
      if (root === "") await this.#list("");
      else if (!this.#roots.has("") && !parentsOf(root).some((own) => this.#roots.has(own))) {
        await this.#visit(root, false);
      }
    }
    const suspects = this.#hadFolders
      ? this.index.all()
      : this.#roots.values().flatMap((root) => [this.index.get(root) ?? []].flat());
    return [
      ...suspects.filter(({ entry: { path, kind } }) =>
        kind !== "gone" && !this.#seen.has(path) && this.covers(path) &&
        ![path, ...parentsOf(path)].some((own) => this.problems.has(own))
      ),
    ];
  }

  covers(path: string): boolean {
    return this.#roots.has("") || [path, ...parentsOf(path)].some((own) => this.#roots.has(own));
  }

  /** The path, or the first thing above it that is not the folder that we took it for. */
  #rootFor(path: string): string {
    return parentsOf(path).find((parent) => {
      try {
        return this.index.live(parent)?.entry.kind !== "folder" ||
          !this.disk.isOwnFolder(this.disk.peek(parent));
      } catch {
        return true;
      }
    }) ?? path;
  }

  async #list(folder: string): Promise<void> {
    for (const name of readdirSync(this.disk.at(folder))) {
      const path = folder ? `${folder}/${name}` : name;
      if (path === META) continue;
      // Most are unchanged, and an idle scan should cost little more than asking that.
      if (!this.#isUnchanged(path)) await this.#visit(path, true);
      if (this.#seen.size % 256 === 0) await this.#pause();
    }
  }

  #isUnchanged(path: string): boolean {
    const held = this.index.get(path);
    if (!held?.stamp || held.doubtful) return false;
    try {
      if (stampOf(Deno.lstatSync(this.disk.at(path))) !== held.stamp) return false;
    } catch {
      return false;
    }
    this.#seen.add(path);
    return true;
  }

  async #visit(path: string, listed: boolean): Promise<void> {
    try {
      if (!isInside(path)) throw new Error("its name is reserved, or its path is too long");
      const info = this.disk.peek(path);
      if (!info && listed && path.includes("\ufffd")) throw new Error("its name is not UTF-8");
      if (!info || !listed && !this.disk.isListed(path)) return;
      this.#seen.add(path);
      await this.#record(path, info);
      if (info.isDirectory) await this.#list(path);
    } catch (error) {
      if (hasStatus(error, STATUS.conflict)) this.unsettled.push(path);
      else this.problems.set(path, describeError(error));
    }
  }

  async #record(path: string, info: Deno.FileInfo): Promise<void> {
    const [held, stamp] = [this.index.live(path), stampOf(info)];
    if (stamp && held?.stamp === stamp && !held.doubtful) return;
    const doubtful = !info.isDirectory && isFresh(info, Date.now());
    const shape = await this.#shapeOf(path, info);
    if (held && sameContent(held.entry, shape) && held.entry.mode === shape.mode) {
      this.index.restamp(held, stamp, doubtful);
    } else this.index.set({ entry: this.index.next(path, shape), stamp, doubtful });
  }

  async #shapeOf(path: string, info: Deno.FileInfo): Promise<Shape> {
    if (info.isDirectory) {
      if (this.disk.isOwnFolder(info)) return folderShape(info.mode!);
      throw new Error("another file system is mounted there");
    }
    if (info.isSymlink) {
      const content = Deno.readLinkSync(this.disk.at(path));
      return { kind: "link", content, size: 0, mode: 0o777, mtime: 0 };
    }
    if (!info.isFile) throw new Error("it is not a file, a folder or a link");
    const digest = createHash("sha256");
    const requireSame = (): void => {
      const now = this.disk.peek(path);
      if (!now || stampOf(now) !== stampOf(info)) throw changedMeanwhile();
    };
    const emptied = info.size === 0 && (this.index.live(path)?.entry.size ?? 0) > 0;
    if (emptied && Math.abs(Date.now() - (info.mtime?.getTime() ?? 0)) < EMPTIED.withinMs) {
      await sleep(EMPTIED.waitMs);
      requireSame();
    }
    for (const piece of this.disk.read(path)) {
      digest.update(piece);
      await this.#pause();
      requireSame();
    }
    const mtime = Math.min(Math.max(0, info.mtime?.getTime() ?? 0), Date.UTC(9999, 0));
    const [content, mode] = [digest.digest("hex"), info.mode! & 0o777];
    return { kind: "file", content, size: info.size, mode, mtime };
  }
}
