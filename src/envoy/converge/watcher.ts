import { basename, dirname, join } from "node:path";
import type { Log } from "../../lib/log.ts";

/** How often paths are checked where the system cannot watch them. */
const POLL_MS = 500;

/** The real path of each folder on the way to a watched path, if it can be watched. */
type Reals = Map<string, string | undefined>;

/**
 * Tells which resources' paths were touched. It watches every folder on the way to a path, since
 * removing or renaming one of those takes the path with it and silently ends the watches below.
 */
export class Watcher implements Disposable {
  /** Resource ids, by the real path of each name that leads to them. */
  #interest = new Map<string, Set<string>>();
  #folders = new Set<string>();
  #surveyed: { watched: unknown; reals: Reals } | undefined;
  #stale = false;
  #watch: Deno.FsWatcher | undefined;
  #listening: Promise<void> | undefined;
  #poll: ReturnType<typeof setInterval> | undefined;

  constructor(
    private readonly touched: (ids: Iterable<string>) => void,
    private readonly log: Log,
  ) {}

  /** Watches these paths, each for its resource ids. Call it again after every run. */
  async follow(watched: ReadonlyMap<string, readonly string[]>): Promise<void> {
    const last = this.#surveyed;
    const unmoved = last?.watched === watched &&
      [...last.reals].every(([folder, real]) => watchable(folder) === real);
    if (unmoved && !this.#stale) return;
    const { interest, folders, reals } = survey(watched);
    this.#surveyed = { watched, reals };
    const same = !this.#stale && folders.size === this.#folders.size &&
      folders.isSubsetOf(this.#folders);
    const fresh = [...interest].filter(([path]) => !this.#interest.has(path));
    this.#interest = interest;
    // An edit to one of these, between the run that made it and now, was passed over.
    if (same) return fresh.forEach(([, ids]) => this.touched(ids));

    const wasPolling = this.#poll !== undefined;
    this[Symbol.dispose]();
    [this.#folders, this.#stale] = [folders, false];
    if (folders.size === 0) return;
    // Until the old watch has ended, Deno takes a new folder at one of its paths as watched already.
    await this.#listening;
    try {
      this.#listening = this.#listen(
        this.#watch = Deno.watchFs([...folders], { recursive: false }),
      );
    } catch (error) {
      if (!wasPolling) this.log.warn("cannot watch files, so they are polled instead", { error });
      this.#stale = true;
      this.#poll = setInterval(() => this.#touchAll(), POLL_MS);
      return;
    }
    // Whatever happened while nothing was watching.
    this.#touchAll();
  }

  [Symbol.dispose](): void {
    this.#watch?.close();
    clearInterval(this.#poll);
    [this.#watch, this.#poll] = [undefined, undefined];
  }

  async #listen(watch: Deno.FsWatcher): Promise<void> {
    try {
      for await (const { kind, paths, flag } of watch) {
        if (flag === "rescan") this.#lostTrack();
        if (kind === "access") continue;
        for (const path of paths) {
          this.#stale ||= this.#folders.has(path);
          const ids = this.#interest.get(path);
          if (ids) this.touched(ids);
        }
      }
    } catch {
      if (this.#watch === watch) this.#lostTrack();
    }
  }

  #lostTrack(): void {
    this.#stale = true;
    this.#touchAll();
  }

  #touchAll(): void {
    for (const ids of this.#interest.values()) this.touched(ids);
  }
}

function survey(
  watched: ReadonlyMap<string, readonly string[]>,
): { interest: Map<string, Set<string>>; folders: Set<string>; reals: Reals } {
  const interest = new Map<string, Set<string>>();
  const reals: Reals = new Map();
  for (const [path, ids] of watched) {
    for (let child = path; dirname(child) !== child; child = dirname(child)) {
      const folder = dirname(child);
      if (!reals.has(folder)) reals.set(folder, watchable(folder));
      const real = reals.get(folder);
      if (real === undefined) continue;
      const key = join(real, basename(child));
      const interested = interest.get(key) ?? new Set();
      for (const id of ids) interested.add(id);
      interest.set(key, interested);
    }
  }
  return {
    interest,
    reals,
    folders: new Set([...reals.values()].filter((real) => real !== undefined)),
  };
}

/** The real path of a folder that exists and that we may read. */
function watchable(folder: string): string | undefined {
  try {
    const real = Deno.realPathSync(folder);
    if (!Deno.statSync(real).isDirectory) return undefined;
    // Not `access`, which Deno works out from the mode, as if root were like anyone else.
    if (Deno.build.os !== "windows") Deno.openSync(real).close();
    return real;
  } catch {
    return undefined;
  }
}
