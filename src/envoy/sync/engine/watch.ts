import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import { META } from "./entries.ts";
import type { SyncedFolder } from "./folder.ts";

/** A save is often several writes, so a scan waits for this much quiet, up to a limit. */
const [QUIET_MS, LONGEST_WAIT_MS] = [100, SECOND];
export const FULL_SCAN_MS = 5 * MINUTE;
const UNWATCHED_SCAN_MS = 30 * SECOND;
/** Among this many events at once, the system may have dropped some. */
const BURST = 12;

/** Has a folder scanned where the system says that it has changed, and now and then in full. */
export class Watch {
  /** Why changes are found only by the full scans, if they are. */
  unwatched = "";
  failure = "";
  scanned = false;
  readonly #bell = new Bell();
  #dirty = new Set<string>();
  #events = 0;

  constructor(private readonly folder: SyncedFolder) {}

  async run(signal: AbortSignal): Promise<void> {
    using _watcher = this.#listen();
    let [fullAt, fullMs] = [0, 0];
    for (; !signal.aborted; await this.#bell.wait(fullAt - performance.now(), signal)) {
      await this.#settle(signal);
      if (signal.aborted) return;
      const began = performance.now();
      const full = began >= fullAt;
      const [paths, burst] = [full ? [""] : this.#dirty, this.#events >= BURST];
      [this.#dirty, this.#events] = [new Set(), 0];
      try {
        for (const path of await this.folder.scan(paths)) this.#mark(path);
        [this.failure, this.scanned] = ["", true];
      } catch (error) {
        this.failure = describeError(error);
      }
      const now = performance.now();
      if (full) {
        fullMs = now - began;
        fullAt = now + (this.unwatched ? UNWATCHED_SCAN_MS : FULL_SCAN_MS);
      } else await sleep(Math.min(now - began, SECOND), signal);
      if (burst || this.failure) {
        fullAt = Math.min(fullAt, now + Math.max(this.failure ? 5 * SECOND : SECOND, 10 * fullMs));
      }
    }
  }

  async #settle(signal: AbortSignal): Promise<void> {
    for (let [waited, heard] = [0, 0]; heard !== this.#events && waited < LONGEST_WAIT_MS;) {
      heard = this.#events;
      await sleep(QUIET_MS, signal);
      waited += QUIET_MS;
    }
  }

  #mark(path: string): void {
    this.#dirty.add(path);
    this.#events++;
    this.#bell.ring();
  }

  #listen(): Disposable | undefined {
    try {
      const root = Deno.realPathSync(this.folder.disk.root);
      const watcher = Deno.watchFs(root);
      void (async () => {
        for await (const { kind, paths, flag } of watcher) {
          if (flag === "rescan") this.#mark("");
          for (const path of kind === "access" ? [] : paths) {
            const inner = path.slice(root.length + 1);
            if (path.startsWith(root) && !`${inner}/`.startsWith(`${META}/`)) this.#mark(inner);
          }
        }
      })().catch((error) => this.unwatched = describeError(error));
      return watcher;
    } catch (error) {
      this.unwatched = describeError(error);
    }
  }
}
