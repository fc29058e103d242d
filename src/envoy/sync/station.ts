import type {
  FileList,
  FolderKind,
  FolderStatus,
  Kin,
  TrashRules,
} from "../../contract/swarm_sync.ts";
import { timestamp } from "../../lib/clock.ts";
import { MINUTE } from "../../lib/duration.ts";
import { describeError, MusterError } from "../../lib/errors.ts";
import { compareText } from "../../lib/text.ts";
import { settlesWithin } from "../../lib/timers.ts";
import type { Callee } from "../../swarm/rpc.ts";
import type { Errand, Reply } from "../swarm/folder_verbs.ts";
import type { SyncedFolder } from "./engine/folder.ts";
import { Watch } from "./engine/watch.ts";
import { Mesh } from "./mesh.ts";
import { fromAfar } from "./verbs.ts";

interface Running {
  folder: SyncedFolder;
  watch: Watch;
  mesh: Mesh;
  stop: AbortController;
}

/** One folder as other hosts know it: watched, following them, and answering them. */
export class Station {
  running: Running | undefined;
  #failure = "";
  #kin: Kin[] = [];
  #tidiedAt = -Infinity;

  /** `open` gives nothing while the folder is missing. */
  constructor(
    readonly kind: FolderKind,
    private readonly node: Callee,
    private readonly open: () => SyncedFolder | undefined,
  ) {
    this.tend();
  }

  get failure(): string {
    return this.#failure || (this.running?.watch.failure ?? "");
  }

  /** Notices that the folder has gone or come back, and follows these hosts. */
  tend(kin: Kin[] = this.#kin, trash?: TrashRules): void {
    this.#kin = kin;
    try {
      if (this.running && !this.running.folder.disk.isThere) this.stop();
      this.running ??= this.#start();
      this.#failure = "";
      // Until the first scan it cannot know what the user has changed, nor what is missing.
      if (this.running?.watch.scanned) this.running.mesh.follow(kin);
      if (!trash || !this.running || performance.now() - this.#tidiedAt < MINUTE) return;
      this.#tidiedAt = performance.now();
      this.running.folder.tidy(trash, Date.now());
    } catch (error) {
      this.#failure = describeError(error);
    }
  }

  /** Has every peer tell all that it has, now. */
  refollow(): void {
    this.running?.mesh.follow([]);
    this.tend();
  }

  stop(): void {
    this.running?.mesh.follow([]);
    this.running?.stop.abort();
    this.running = undefined;
  }

  requireFolder(): SyncedFolder {
    if (this.running) return this.running.folder;
    throw new MusterError("unavailable", this.#failure ? "it has failed" : "the folder is missing");
  }

  status(): FolderStatus {
    const { folder, watch, mesh } = this.running ?? {};
    const { files = 0, size = 0, conflicts = 0, digest = 0n } = folder?.index.totals ?? {};
    const usual = !watch?.scanned || mesh?.busy ? "syncing" : "idle";
    return {
      ...{ kind: this.kind, files, size, conflicts, unlocked: false },
      state: this.failure ? "failed" : !folder ? "missing" : folder.held > 0 ? "held" : usual,
      problems: folder?.problems.size ?? 0,
      digest: digest.toString(16),
    };
  }

  async answer({ verb, asked }: Errand): Promise<Reply> {
    const folder = this.requireFolder();
    if (verb === fromAfar.files.name) {
      return { answer: filesIn(folder, fromAfar.files.asked.parse(asked)) };
    }
    if (verb === fromAfar.since.name) {
      const { cursor, waitMs } = fromAfar.since.asked.parse(asked);
      if (folder.since(cursor).entries.length === 0) await settlesWithin(folder.changed, waitMs);
      return { answer: this.requireFolder().since(cursor) };
    }
    const { offset, ...wanted } = fromAfar.read.asked.parse(asked);
    try {
      const [bytes = new Uint8Array()] = folder.read(wanted, offset);
      return { bytes };
    } catch (error) {
      throw new MusterError("conflict", describeError(error));
    }
  }

  #start(): Running | undefined {
    const folder = this.open();
    if (!folder) return undefined;
    const [watch, stop] = [new Watch(folder), new AbortController()];
    void watch.run(stop.signal);
    return { folder, watch, stop, mesh: new Mesh(this.node, this.kind, folder) };
  }
}

function filesIn({ index }: SyncedFolder, page: { offset: number; limit: number }): FileList {
  const all = [...index.all()].map(({ entry }) => entry).filter(({ kind }) => kind === "file")
    .sort((a, b) => compareText(a.path, b.path));
  return {
    total: all.length,
    files: all.slice(page.offset, page.offset + page.limit)
      .map(({ path, size, mtime }) => ({ name: path, size, modified_at: timestamp(mtime) })),
  };
}
