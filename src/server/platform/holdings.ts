/** The files that features keep, as they are now. Backups, the replica and standbys copy these. */
import { readdirSync } from "node:fs";
import { isAbsolute, join, normalize, relative, resolve } from "node:path";
import { PARTIAL_PREFIX } from "../../lib/atomic_file.ts";
import { inPieces } from "../../lib/byte_streams.ts";
import { sha256Of } from "../../lib/digest.ts";
import { errorCode, unlessMissing } from "../../lib/errors.ts";
import { slicer } from "../../lib/timers.ts";
import { auditHeadPath } from "./database/database.ts";
import type { Kept } from "./kept.ts";

/** One file. */
export interface Held {
  kept: Kept;
  /** Its path within that, which is empty if that is itself the file. */
  name: string;
  /** Where it is. */
  path: string;
  /** Where it goes in a restored folder. */
  place: string;
  size: number;
  mode: number;
  /** Changes whenever its content may have. */
  stamp: string;
  /** Of one that is kept `together`. */
  bytes?: Uint8Array;
  sha256?: string;
}

/** Where the database and the settings' files go in a restored folder. */
export interface Layout {
  database: string;
  /** The settings that must change for that, with their new values. */
  moved: Record<string, string>;
}

/** What stands for a kept thing between two servers, which may have it in different places. */
export function idOf({ setting, path }: Kept): string {
  return setting ?? path;
}

export class Holdings {
  /** From the last listing, so that an unchanged file is not read again. */
  #known = new Map<string, Held>();
  readonly #databaseFiles: string[];

  constructor(
    private readonly root: string,
    /** As in `database.dsn`. */
    private readonly dsn: string,
    readonly kept: () => Kept[],
  ) {
    const path = resolve(root, dsn);
    this.#databaseFiles = [path, `${path}-wal`, `${path}-shm`, auditHeadPath(path)];
  }

  get layout(): Layout {
    const database: Kept = { path: this.dsn, setting: "database.dsn" };
    const all = this.kept();
    const moved = [database, ...all].flatMap((kept) => {
      const place = this.#placeOf(kept, kept === database ? [] : all);
      return kept.setting && place !== normalize(kept.path) ? [[kept.setting, place]] : [];
    });
    return { database: this.#placeOf(database), moved: Object.fromEntries(moved) };
  }

  pathOf(kept: Kept, name = ""): string {
    return resolve(this.root, kept.path, name);
  }

  /** Links are followed. A file that two kept things share is listed once. */
  async list(): Promise<Held[]> {
    const found = new Map<string, Held>();
    const note = (held: Held): void => {
      if (found.has(held.path)) return;
      const known = this.#known.get(held.path);
      const { bytes, sha256 } = known?.stamp === held.stamp ? known : held;
      const read = held.kept.together ? bytes ?? Deno.readFileSync(held.path) : undefined;
      found.set(held.path, { ...held, bytes: read, sha256 });
    };
    const [all, pause] = [this.kept(), slicer()];
    const walk = (kept: Kept): Generator<Held> => this.#walk(kept, this.#placeOf(kept, all));
    // Nothing is awaited here, so the server cannot write between two of these.
    for (const kept of all.filter(({ together }) => together)) walk(kept).forEach(note);
    for (const kept of all.filter(({ together }) => !together)) {
      for (const held of walk(kept)) {
        note(held);
        await pause();
      }
    }
    this.#known = found;
    return [...found.values()];
  }

  /** Like {@link list}, with digests. */
  async listDigested(): Promise<(Held & { sha256: string })[]> {
    const digested = [];
    for (const held of await this.list()) {
      if (!held.sha256) {
        using content = openHeld(held);
        if (!content) continue;
        [held.sha256, held.size] = [await sha256Of(content.chunks), content.size];
      }
      digested.push({ ...held, sha256: held.sha256 });
    }
    return digested;
  }

  *#walk(kept: Kept, top: string, name = "", above: string[] = []): Generator<Held> {
    const path = this.pathOf(kept, name);
    const stat = statOf(path);
    // Closing any handle on the database would drop the locks that SQLite holds on it.
    if (!stat || this.#databaseFiles.includes(path)) return;
    if (stat.isFile) {
      const { size, ino, ctime, mtime, mode } = stat;
      const stamp = `${ino} ${size} ${ctime?.getTime()} ${mtime?.getTime()}`;
      const place = join(top, name);
      yield { kept, name, path, place, size, mode: (mode ?? 0o600) & 0o777, stamp };
    }
    const real = stat.isDirectory && Deno.realPathSync(path);
    if (!real || above.includes(real) || real === Deno.realPathSync(this.root)) return;
    for (const own of (unlessMissing(() => readdirSync(path)) ?? []).sort()) {
      if (!own.startsWith(PARTIAL_PREFIX)) {
        yield* this.#walk(kept, top, join(name, own), [...above, real]);
      }
    }
  }

  /**
   * A restored server must never reach back into the folders of the one that it was. What is
   * outside moves with the outermost kept thing that holds it, since a file is listed only once.
   */
  #placeOf(kept: Kept, others: Kept[] = []): string {
    if (kept.restoredAs) return kept.restoredAs;
    const path = this.pathOf(kept);
    if (holds(this.root, path)) return relative(this.root, path) || ".";
    const [outermost = kept] = others
      .filter((other) => !other.restoredAs && holds(this.pathOf(other), path))
      .sort((a, b) => this.pathOf(a).length - this.pathOf(b).length);
    return join("moved", idOf(outermost), relative(this.pathOf(outermost), path));
  }
}

function holds(folder: string, path: string): boolean {
  const inside = relative(folder, path);
  return !/^\.\.(\/|$)/.test(inside) && !isAbsolute(inside);
}

export interface Content extends Disposable {
  size: number;
  chunks: AsyncIterable<Uint8Array>;
}

/** The file as it is at this moment, or nothing if it has gone. */
export function openHeld({ path, bytes }: Pick<Held, "path" | "bytes">): Content | undefined {
  if (bytes) return { size: bytes.length, chunks: inPieces(bytes), [Symbol.dispose]: () => {} };
  const file = unlessMissing(() => Deno.openSync(path));
  if (!file) return undefined;
  const { size } = file.statSync();
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let left = size; left > 0;) {
      const chunk = new Uint8Array(Math.min(left, 65_536));
      const length = await file!.read(chunk);
      if (length === null) throw new Error(`${path} was cut short while it was being read`);
      left -= length;
      yield chunk.subarray(0, length);
    }
  }
  return { size, chunks: chunks(), [Symbol.dispose]: () => file.close() };
}

/** An editor's lock is a link to nowhere, or to itself. */
function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (/^(ENOENT|ELOOP|ENOTDIR)$/.test(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
