import { changedMeanwhile, type Disk, stampOf } from "./disk.ts";
import {
  conflictPath,
  covers,
  type Entry,
  folderShape,
  goneShape,
  includes,
  isInside,
  joined,
  outranks,
  parentsOf,
  sameContent,
} from "./entries.ts";
import type { FileIndex, Held } from "./file_index.ts";
import type { Trash } from "./trash.ts";

/**
 * Applies another host's versions to paths that have just been scanned. Nothing here awaits, and
 * each step checks that the file is still as the index has it. If it is not, a 409 is thrown.
 */
export class Merge {
  /** Paths whose content has come to another path, and so need not go to the trash. */
  readonly renamed: Set<string> = new Set();

  constructor(
    private readonly disk: Disk,
    private readonly index: FileIndex,
    private readonly trash: Trash,
  ) {}

  /** `staged` is where its content is, if that has been fetched. */
  apply(theirs: Entry, staged: string | undefined): void {
    const ours = this.index.get(theirs.path)?.entry;
    if (covers(ours, theirs)) return;
    const needsContent = theirs.kind === "file" && !(ours && sameContent(ours, theirs));
    if (needsContent && !staged) throw changedMeanwhile();
    if (!ours || !includes(ours.vector, theirs.vector) && includes(theirs.vector, ours.vector)) {
      return this.#put(theirs, staged);
    }
    const [winner, loser] = outranks(theirs, ours) > 0 ? [theirs, ours] : [ours, theirs];
    if (loser.content && !sameContent(winner, loser)) {
      if (loser === ours) this.#moveAside(this.#verified(ours.path)!);
      else this.#keepCopy(theirs, (path) => this.#create({ ...theirs, path }, staged));
    }
    const { vector } = this.index.get(ours.path)!.entry;
    this.#put({ ...winner, vector: joined(vector, theirs.vector) }, staged);
  }

  /** Takes a file or a link out of the folder. */
  discard({ entry: { path, content }, stamp }: Held, { toTrash = true } = {}): void {
    const item = this.trash.put(this.disk.at(path), path);
    this.disk.touched(path);
    const place = this.trash.locate(item);
    // A rename sets the ctime, which is the stamp's last part.
    const same = (other: string): string => other.replace(/ \S+$/, "");
    if (same(stampOf(Deno.lstatSync(place))) !== same(stamp)) {
      this.disk.moveIn(place, path);
      this.trash.remove(item);
      throw changedMeanwhile();
    }
    const livesOn = this.renamed.has(path) && this.index.pathsWith(content).length > 1;
    if (livesOn || !toTrash) this.trash.remove(item);
  }

  #put(entry: Entry, staged: string | undefined): void {
    const { path, kind, mode } = entry;
    if (kind !== "gone") parentsOf(path).forEach((parent) => this.#makeFolder(parent));
    const held = this.#verified(path);
    if (held && sameContent(held.entry, entry)) {
      if (held.entry.mode === mode || kind === "link") return this.index.set({ ...held, entry });
      Deno.chmodSync(this.disk.at(path), kind === "folder" ? folderShape(mode).mode : mode);
      return this.#note(entry);
    }
    if (held?.entry.kind === "folder" && !this.disk.removeFolder(path)) {
      // Something has been put in it that the other host did not know of, so the folder stays.
      if (kind !== "gone") {
        this.#keepCopy(entry, (to) => this.#create({ ...entry, path: to }, staged));
      }
      return this.#note(this.index.next(path, held.entry, entry.vector));
    }
    if (held && held.entry.kind !== "folder") this.discard(held);
    if (kind !== "gone") this.#create(entry, staged);
    this.#note(entry);
  }

  #create({ path, kind, content, mode, mtime }: Entry, staged: string | undefined): void {
    this.disk.touched(path);
    if (kind === "link") return Deno.symlinkSync(content, this.disk.at(path));
    if (kind === "folder") {
      Deno.mkdirSync(this.disk.at(path), { mode: 0o700 });
      return Deno.chmodSync(this.disk.at(path), folderShape(mode).mode);
    }
    Deno.utimeSync(staged!, new Date(), new Date(mtime));
    Deno.chmodSync(staged!, mode);
    this.disk.moveIn(staged!, path);
  }

  /** For something that is to go inside it, whatever has become of it here. */
  #makeFolder(path: string): void {
    const held = this.#verified(path);
    if (held?.entry.kind === "folder") return;
    if (held) this.#moveAside(held);
    const last = this.index.get(path)?.entry;
    const entry = this.index.next(path, folderShape(!held && last ? last.mode : 0o700));
    this.#create(entry, undefined);
    this.#note(entry);
  }

  /** Its path counts as deleted here, which any other version outlasts, until it is filled. */
  #moveAside(held: Held): void {
    const { entry } = held;
    const moved = this.#keepCopy(entry, (to) => this.disk.moveIn(this.disk.at(entry.path), to));
    if (!moved) this.discard(held);
    this.#note(this.index.next(entry.path, goneShape(entry)));
  }

  /** Says whether it had to make one. */
  #keepCopy(entry: Entry, make: (path: string) => void): boolean {
    for (let attempt = 0;; attempt++) {
      const path = conflictPath(entry, attempt);
      if (!isInside(path)) throw new Error("the path of its conflict copy would be too long");
      const [held, info] = [this.index.live(path), this.disk.stat(path)];
      if (held && info && held.stamp === stampOf(info) && sameContent(held.entry, entry)) {
        return false;
      }
      if (held || info) continue;
      parentsOf(path).forEach((parent) => this.#makeFolder(parent));
      make(path);
      this.#note(this.index.next(path, entry));
      return true;
    }
  }

  /** What the index has at a path, once the disk is seen to agree. */
  #verified(path: string): Held | undefined {
    const [held, info] = [this.index.live(path), this.disk.stat(path)];
    if (!held && !info) return undefined;
    if (!held && !this.disk.isListed(path)) {
      throw new Error("this file system cannot tell its name from another's");
    }
    const agrees = held && info &&
      (held.entry.kind === "folder" ? this.disk.isOwnFolder(info) : held.stamp === stampOf(info));
    if (!agrees) throw changedMeanwhile();
    return held;
  }

  #note(entry: Entry): void {
    const info = entry.kind === "gone" ? undefined : this.disk.peek(entry.path);
    const stamp = info ? stampOf(info) : "";
    this.index.set({ entry, stamp, doubtful: stamp !== "" });
  }
}
