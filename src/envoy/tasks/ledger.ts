import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod/v4";
import { syncFolder } from "../../lib/atomic_file.ts";
import { DAY } from "../../lib/duration.ts";
import { unlessMissing } from "../../lib/errors.ts";

const notes = z.object({
  expiresAt: z.number(),
  startedAt: z.number(),
  deadline: z.number(),
  /** For a reboot: the boot that was to end. */
  bootId: z.string(),
  group: z.object({ pid: z.int().min(2), birth: z.string() }),
}).partial();
export type Notes = z.output<typeof notes>;

/** An order is remembered this long after it has expired, in case the clock is set back. */
const MARGIN_MS = DAY;

/**
 * The orders that this envoy has taken: `ID.open` until the outcome is known, then `ID.done`. The
 * name alone stops an order from running twice, so a disk with no room for the notes inside can
 * still run the command that will free it.
 */
export class Ledger {
  constructor(private readonly folder: string) {}

  has(id: string): boolean {
    return fs.existsSync(this.#path(id, "open")) || fs.existsSync(this.#path(id, "done"));
  }

  /** Returns only once a power cut could not undo it. */
  open(id: string, first: Notes): void {
    if (fs.mkdirSync(this.folder, { recursive: true })) syncFolder(dirname(this.folder));
    fs.writeFileSync(this.#path(id, "open"), "", { flag: "wx", mode: 0o600 });
    this.note(id, first);
    syncFolder(this.folder);
  }

  /** Gives whether it was written. Only a `durable` note outlasts the boot. */
  note(id: string, more: Notes, { durable = false } = {}): boolean {
    try {
      fs.appendFileSync(this.#path(id, "open"), `\n${JSON.stringify(more)}`, { flush: durable });
      return true;
    } catch {
      return false;
    }
  }

  /** Not synced. If it is undone the order is reported again, and the server keeps the first word. */
  close(id: string): void {
    unlessMissing(() => fs.renameSync(this.#path(id, "open"), this.#path(id, "done")));
  }

  /** The orders that have no outcome yet, by id. */
  stillOpen(): Map<string, Notes> {
    return new Map(this.#ids("open").map((id) => [id, read(this.#path(id, "open"))]));
  }

  /** Forgets the orders that could no longer be started anyway. */
  prune(now: number): void {
    for (const path of this.#ids("done").map((id) => this.#path(id, "done"))) {
      const written = fs.statSync(path).mtimeMs;
      if (now < written + MARGIN_MS) continue;
      // Without notes, the longest that any order is good for.
      if (now > (read(path).expiresAt ?? written + 7 * DAY) + MARGIN_MS) fs.unlinkSync(path);
    }
  }

  #ids(stage: string): string[] {
    const names = unlessMissing(() => fs.readdirSync(this.folder)) ?? [];
    return names.filter((name) => name.endsWith(`.${stage}`)).map((name) => name.split(".")[0]!);
  }

  #path(id: string, stage: "open" | "done"): string {
    return join(this.folder, `${id}.${stage}`);
  }
}

/** A line that a crash tore is left out. */
function read(path: string): Notes {
  const lines = fs.readFileSync(path, "utf8").split("\n").map((line) => {
    try {
      return notes.parse(JSON.parse(line));
    } catch {
      return {};
    }
  });
  return Object.assign({}, ...lines);
}
