import { homedir } from "node:os";
import { join } from "node:path";
import type { FolderStatus, Kin, TrashRules } from "../../../contract/swarm_sync.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import { Bell, sleep } from "../../../lib/timers.ts";
import type { Callee } from "../../../swarm/rpc.ts";
import { homeFolder, makeHomeFolder } from "../../swarm/user/access.ts";
import { SyncedFolder } from "../engine/folder.ts";
import { Watch } from "../engine/watch.ts";
import type { Discarded } from "../restore.ts";
import { Station } from "../station.ts";
import { reportOn, type Tended } from "../tended.ts";
import type { Report } from "../verbs.ts";
import { Lockbox } from "./lockbox.ts";

const RETRY_MS = 30 * SECOND;

/** Syncs the vault at all times, and keeps the plaintext level with it until its time is up. */
export class TendedLockbox implements Tended {
  readonly station: Station;
  readonly #root = join(homedir(), "lockbox");
  readonly #lockbox: Lockbox;
  #session: { until: number; watch: Watch; stop: AbortController; bell: Bell } | undefined;
  #failure = "";
  /** When to try to finish locking. */
  #finishAt = 0;

  constructor(node: Callee) {
    this.station = new Station("lockbox", node, () => {
      makeHomeFolder("lockbox");
      // Only we remove items, so one that has disappeared is fetched again.
      return SyncedFolder.create(join(homeFolder("lockbox"), "vault"), "forget");
    });
    this.#lockbox = new Lockbox({
      plain: this.#root,
      record: join(homeFolder("lockbox"), "open.json"),
      vault: () => (this.station.tend(), this.station.requireFolder()),
    });
  }

  tend(kin?: Kin[], trash?: TrashRules): void {
    this.station.tend(kin, trash);
    const over = this.#session
      // By the clock and not a timer, which would stand still while a laptop sleeps.
      ? Date.now() >= this.#session.until || !this.#lockbox.plain?.disk.isThere
      : performance.now() >= this.#finishAt && this.#lockbox.unfinished;
    if (over) this.lock().catch(() => {/* The status tells of it. */});
  }

  async unlock(seeds: readonly string[], until: number): Promise<void> {
    // Meanwhile it may look unfinished.
    this.#finishAt = Infinity;
    try {
      await this.#lockbox.unlock(seeds);
      this.#failure = "";
    } finally {
      this.#finishAt = 0;
      const { plain } = this.#lockbox;
      if (this.#session) this.#session.until = until;
      else if (plain) this.#begin(plain, until);
    }
  }

  async lock(): Promise<string[]> {
    this.#session?.stop.abort();
    [this.#session, this.#finishAt] = [undefined, Infinity];
    try {
      const notes = await this.#lockbox.lock();
      this.#failure = "";
      return notes.length > 0 ? notes : this.#leftovers();
    } catch (error) {
      this.#failure = describeError(error);
      throw error;
    } finally {
      this.#finishAt = performance.now() + RETRY_MS;
    }
  }

  reencrypt(seeds: readonly string[]): Promise<number> {
    return this.#lockbox.reencrypt(seeds);
  }

  status(): FolderStatus {
    const { plain, problems, leftovers } = this.#lockbox;
    const status = this.station.status();
    return {
      ...status,
      state: this.#failure ? "failed" : plain?.held ? "held" : status.state,
      conflicts: 0,
      problems: status.problems + problems.size + Number(leftovers.length > 0),
      unlocked: plain !== undefined,
    };
  }

  report(): Report {
    const { station } = this;
    const { plain, problems } = this.#lockbox;
    const report = reportOn(
      { station, status: this.status() },
      { path: this.#root, folder: plain, watch: this.#session?.watch },
      [...problems, ...station.running?.folder.problems ?? []],
    );
    const notes = [...report.notes, ...this.#failure ? [this.#failure] : this.#leftovers()];
    return { ...report, notes, locksAt: this.#session?.until ?? null };
  }

  requireFolder(): SyncedFolder {
    return this.#lockbox.requirePlain();
  }

  discarded(): Promise<Discarded[]> {
    return this.#lockbox.discarded();
  }

  async resume(absence: "delete" | "forget"): Promise<void> {
    await this.requireFolder().scan([""], absence);
    await this.#lockbox.level();
  }

  #begin(plain: SyncedFolder, until: number): void {
    const [watch, stop, bell] = [new Watch(plain), new AbortController(), new Bell()];
    const { signal } = stop;
    this.#session = { until, watch, stop, bell };
    void watch.run(signal);
    const ringOn = async (folder: () => SyncedFolder | undefined): Promise<void> => {
      for (const ended = untilAborted(signal); !signal.aborted; bell.ring()) {
        await Promise.race([folder()?.changed ?? sleep(SECOND), ended]);
      }
    };
    void ringOn(() => plain);
    void ringOn(() => this.station.running?.folder);
    void (async () => {
      for (; !signal.aborted; await bell.wait(RETRY_MS, signal)) {
        const failure = await this.#lockbox.level().then(() => "", describeError);
        if (!signal.aborted) this.#failure = failure;
      }
    })();
  }

  #leftovers(): string[] {
    if (this.#lockbox.leftovers.length === 0) return [];
    return [`${this.#root} holds files that are not encrypted. Unlocking takes them in.`];
  }
}
