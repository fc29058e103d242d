import type { Entry } from "./entries.ts";
import type { Changes, Cursor, SyncedFolder } from "./folder.ts";
import type { Source } from "./staging.ts";

/** Another host's copy of the folder. */
export interface Peer {
  /** With nothing new, it may wait this long for something. */
  since(cursor: Cursor | null, waitMs: number): Promise<Changes>;
  read: Source;
}

/** Keeps a folder level with one peer's. */
export class Follower {
  /** It has news in hand that it has not finished taking. */
  busy = false;
  #cursor: Cursor | null = null;
  #writer = "";
  #failed: Entry[] = [];

  constructor(private readonly peer: Peer) {}

  get failures(): number {
    return this.#failed.length;
  }

  async pull(folder: SyncedFolder, waitMs = 0): Promise<void> {
    // A folder that has been opened anew, or has forgotten something, must hear it all again.
    if (this.#writer !== (this.#writer = folder.index.writer)) this.#cursor = null;
    const news = new Map(this.#failed.map((own) => [own.path, own]));
    let page = await this.peer.since(this.#cursor, waitMs);
    for (;; page = await this.peer.since(page.cursor, 0)) {
      for (const own of page.entries) news.set(own.path, own);
      if (!page.more) break;
    }
    this.busy = news.size > 0;
    try {
      this.#failed = this.busy ? await folder.take([...news.values()], this.peer.read) : [];
      this.#cursor = page.cursor;
    } finally {
      this.busy = false;
    }
  }
}
