import * as fs from "node:fs";
import { z } from "zod/v4";
import { type Clock, timestamp } from "../../lib/clock.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import type { JsonFile } from "../../lib/json_file.ts";
import type { Log } from "../../lib/log.ts";
import { type ActiveStep, pathsOf, type PlannedStep } from "../converge/plan.ts";
import { bytesContent, readEntry, replaceFile } from "../resources/fs/content.ts";
import { Folders, inTheWay } from "../resources/fs/folders.ts";
import type { Provider } from "../resources/provider.ts";
import type { StateFolder } from "../state/folder.ts";
import { type Snapshot, SNAPSHOT_LIMITS, SnapshotStore } from "./store.ts";

interface Deps {
  state: StateFolder;
  /** Names the policy and the forced runs so far. A restore holds for as long as it is the same. */
  era(): string;
  /** 0 is for ever. */
  retentionMs(): number;
  mask(text: string): string;
  clock: Clock;
  log: Log;
}

const pins = z.object({ era: z.string(), byPath: z.record(z.string(), z.string()) });

/** Keeps what files were before they are changed, and puts one back on request. */
export class Undo {
  readonly store: SnapshotStore;
  readonly #pinsFile: JsonFile<z.output<typeof pins>>;
  #pins: z.output<typeof pins> | undefined;

  constructor(private readonly deps: Deps) {
    this.store = new SnapshotStore(deps.state);
    this.#pinsFile = deps.state.file("restored.json", pins);
    this.#pins = this.#pinsFile.readIfSound();
  }

  /** A step's provider, which first takes a snapshot of each file that its change may touch. */
  guard(step: ActiveStep): Provider {
    return {
      ...step.provider,
      check: async (attributes, host) => {
        const change = await step.provider.check(attributes, host);
        return change && {
          ...change,
          apply: () => this.#keeping(pathsOf(step), step.id, () => change.apply()),
        };
      },
    };
  }

  /** Without this, the repair of drift would undo a restore within a second. */
  whyLeftAlone(step: PlannedStep): string | undefined {
    const byPath = this.#pinned();
    const path = byPath && pathsOf(step).find((path) => Object.hasOwn(byPath, path));
    return path &&
      `${path} was restored from snapshot ${byPath[path]}, and stays so until a new policy or ` +
        '"muster envoys update"';
  }

  /** No run may be under way. */
  async restore(id: string): Promise<Snapshot> {
    const snapshot = this.store.all.find((own) => own.id === id);
    if (!snapshot) throw new MusterError("notFound", `there is no snapshot "${id}"`);
    const { path, existed, mode, uid, gid } = snapshot;
    const content = existed ? bytesContent(this.store.contentOf(snapshot)) : undefined;
    using folders = new Folders();
    const entry = folders.find(path);
    if (entry?.stats && !entry.stats.isFile()) throw inTheWay(path, entry.stats, "file");
    await this.#keeping([path], "restore", async () => {
      if (content) await replaceFile(folders.prepare(path), content, { mode, uid, gid });
      else if (entry?.stats) fs.unlinkSync(entry.at);
    });
    this.#pins = { era: this.deps.era(), byPath: { ...this.#pinned(), [path]: id } };
    this.#pinsFile.write(this.#pins);
    return snapshot;
  }

  /** Drops the snapshots that are past their retention, or past the store's limits. */
  prune(): void {
    const { retentionMs, clock } = this.deps;
    this.#tolerating(() => {
      const oldest = retentionMs() > 0 ? timestamp(Math.max(0, clock() - retentionMs())) : "";
      this.store.remove(this.store.all.filter(({ taken_at }) => taken_at < oldest));
      this.store.trim();
    });
  }

  #pinned(): Record<string, string> | undefined {
    if (this.#pins && this.#pins.era !== this.deps.era()) {
      this.#pins = undefined;
      this.#pinsFile.remove();
    }
    return this.#pins?.byPath;
  }

  async #keeping<T>(paths: string[], resource: string, change: () => T | Promise<T>): Promise<T> {
    const taken = paths.flatMap((path) => this.#tolerating(() => this.#take(path, resource)) ?? []);
    try {
      return await change();
    } finally {
      this.#tolerating(() => {
        const idle = taken.filter(({ snapshot: { path, existed }, stamp }) => {
          const stats = fs.lstatSync(path, { throwIfNoEntry: false });
          return existed ? stampOf(stats) === stamp : !stats?.isFile();
        });
        this.store.remove(idle.map(({ snapshot }) => snapshot));
        if (taken.some(({ snapshot }) => snapshot.existed)) this.store.trim();
      });
    }
  }

  #take(path: string, resource: string): { snapshot: Snapshot; stamp: string } | undefined {
    using folders = new Folders();
    const entry = folders.find(path);
    const stats = entry?.stats;
    if (stats && (!stats.isFile() || stats.size > SNAPSHOT_LIMITS.fileBytes)) return undefined;
    const content = entry && stats && readEntry(entry);
    const masked = this.deps.mask(path);
    const snapshot = this.store.add({
      path,
      ...masked !== path && { masked },
      taken_at: timestamp(this.deps.clock()),
      resource,
      existed: stats !== undefined,
      size: content?.length ?? 0,
      mode: (stats?.mode ?? 0) & 0o7777,
      uid: stats?.uid ?? 0,
      gid: stats?.gid ?? 0,
    }, content);
    return { snapshot, stamp: stampOf(stats) };
  }

  /** A full disk may be the very thing that a change is about to mend. */
  #tolerating<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.deps.log.warn("could not keep a snapshot", {
        error: this.deps.mask(describeError(error)),
      });
    }
  }
}

function stampOf(stats: fs.Stats | undefined): string {
  return [stats?.ino, stats?.size, stats?.mtimeMs, stats?.mode, stats?.uid, stats?.gid].join();
}
