import { randomBytes } from "node:crypto";
import { sha256 } from "../../../lib/digest.ts";
import { Journal } from "../../../lib/journal.ts";
import { type Entry, isConflictCopy, joined, type Shape, type Vector } from "./entries.ts";

/** The version of a path that this host has, and how its file looked when that was last true. */
export interface Held {
  entry: Entry;
  stamp: string;
  /** The stamp was taken so soon after a write that it proves nothing. */
  doubtful: boolean;
  /** Its place among the changes since the index was opened. */
  seq: number;
}

type Line = Omit<Held, "seq"> | { forgotten: string };

/** What a host knows of a folder's paths, deleted ones too. */
export class FileIndex {
  /**
   * Who our changes are by. It is new at each start, so a home that has been restored or cloned can
   * never give two changes the same number.
   */
  writer: string = newWriter();
  seq = 0;
  readonly totals = { files: 0, size: 0, conflicts: 0, digest: 0n };
  /** In the order of `seq`. */
  readonly #held = new Map<string, Held>();
  readonly #byContent = new Map<string, Set<string>>();
  readonly #journal: Journal<Line>;
  #unsaved: Line[] = [];
  #lines: number;

  constructor(path: string) {
    this.#journal = new Journal(path, (line) => line as Line);
    const lines = this.#journal.read();
    for (const line of lines) {
      if ("forgotten" in line) this.#drop(line.forgotten);
      else this.#hold(line);
    }
    this.#lines = lines.length;
  }

  get(path: string): Held | undefined {
    return this.#held.get(path);
  }

  /** Nothing for a path that has been deleted. */
  live(path: string): Held | undefined {
    const held = this.#held.get(path);
    return held?.entry.kind === "gone" ? undefined : held;
  }

  all(): MapIterator<Held> {
    return this.#held.values();
  }

  pathsWith(content: string): string[] {
    return [...this.#byContent.get(content) ?? []];
  }

  set(line: Omit<Held, "seq">): void {
    this.#hold(line);
    this.#unsaved.push(line);
  }

  /** A version for a change made here, after the one that is held and also after `known`. */
  next(path: string, shape: Shape, known: Vector = {}): Entry {
    const vector = joined(this.#held.get(path)?.entry.vector ?? {}, known);
    vector[this.writer] = (vector[this.writer] ?? 0) + 1;
    const { kind, content, size, mode, mtime } = shape;
    return { path, vector, kind, content, size, mode, mtime };
  }

  /** The content is as it was, so peers need not hear of it. */
  restamp(held: Held, stamp: string, doubtful: boolean): void {
    if (held.stamp === stamp && held.doubtful === doubtful) return;
    Object.assign(held, { stamp, doubtful });
    this.#unsaved.push({ entry: held.entry, stamp, doubtful });
  }

  /** As if the path had never been heard of, so that peers supply it again. */
  forget(path: string): void {
    this.#drop(path);
    this.#unsaved.push({ forgotten: path });
    this.writer = newWriter();
  }

  save(): void {
    if (this.#unsaved.length === 0) return;
    if (this.#lines + this.#unsaved.length > 2 * this.#held.size + 1000) {
      this.#journal.replace([...this.all()].map(({ seq: _, ...line }) => line));
      this.#lines = this.#held.size;
    } else {
      this.#journal.append(this.#unsaved);
      this.#lines += this.#unsaved.length;
    }
    this.#unsaved = [];
  }

  #hold({ entry, stamp, doubtful }: Omit<Held, "seq">): void {
    this.#drop(entry.path);
    this.#held.set(entry.path, { entry, stamp, doubtful, seq: ++this.seq });
    this.#count(entry, 1);
  }

  #drop(path: string): void {
    const old = this.#held.get(path);
    if (old) this.#count(old.entry, -1);
    this.#held.delete(path);
  }

  #count({ path, kind, content, size }: Entry, sign: 1 | -1): void {
    if (kind === "gone") return;
    const { totals } = this;
    totals.digest ^= BigInt(`0x${sha256(`${kind}\0${path}\0${content}`).slice(0, 16)}`);
    if (kind === "folder") return;
    totals.files += sign;
    totals.size += sign * size;
    if (isConflictCopy(path)) totals.conflicts += sign;
    if (kind !== "file") return;
    const paths = this.#byContent.get(content) ?? new Set();
    if (sign > 0) this.#byContent.set(content, paths.add(path));
    else if (paths.delete(path) && paths.size === 0) this.#byContent.delete(content);
  }
}

function newWriter(): string {
  return randomBytes(6).toString("hex");
}
