import * as fs from "node:fs";
import { dirname } from "node:path";
import type { TrashRules } from "../../../contract/swarm_sync.ts";
import { HOUR } from "../../../lib/duration.ts";
import { unlessMissing } from "../../../lib/errors.ts";

export interface Trashed {
  /** The folder within the trash that holds it, under its old path. */
  id: string;
  at: number;
  path: string;
  size: number;
}

/** So that one large deletion cannot push out what has only just come. */
const SPARED_MS = HOUR;

/** What other hosts' changes have replaced or deleted here. */
export class Trash {
  #items: Trashed[] | undefined;
  #last = 0;

  constructor(private readonly folder: string) {}

  /** The oldest first. */
  list(): Trashed[] {
    return this.#items ??= (unlessMissing(() => fs.readdirSync(this.folder)) ?? []).sort()
      .flatMap((id) => this.#find(id) ?? []);
  }

  locate({ id, path }: Trashed): string {
    return `${this.folder}/${id}/${path}`;
  }

  /** Each has a folder of its own, so no path in the trash can lead through another's link. */
  put(from: string, path: string): Trashed {
    const items = this.list();
    let item: Trashed;
    do {
      this.#last = Math.max(Date.now() * 1000, this.#last + 1);
      item = { id: String(this.#last), at: Math.floor(this.#last / 1000), path, size: 0 };
    } while (fs.existsSync(`${this.folder}/${item.id}`));
    Deno.mkdirSync(dirname(this.locate(item)), { recursive: true, mode: 0o700 });
    Deno.renameSync(from, this.locate(item));
    item.size = Deno.lstatSync(this.locate(item)).size;
    items.push(item);
    return item;
  }

  remove(item: Trashed): void {
    const at = this.list().lastIndexOf(item);
    if (at >= 0) this.list().splice(at, 1);
    this.#erase(item);
  }

  prune({ bytes, ms }: TrashRules, now: number): void {
    let total = this.list().reduce((sum, { size }) => sum + size, 0);
    this.#items = this.list().filter((item) => {
      const age = now - item.at;
      if (age < ms && (total <= bytes || age < SPARED_MS)) return true;
      total -= item.size;
      this.#erase(item);
      return false;
    });
  }

  empty(): void {
    fs.rmSync(this.folder, { recursive: true, force: true });
    this.#items = [];
  }

  #erase({ id }: Trashed): void {
    fs.rmSync(`${this.folder}/${id}`, { recursive: true, force: true });
  }

  #find(id: string): Trashed | undefined {
    if (!/^\d{16}$/.test(id)) return undefined;
    for (const names: string[] = [];;) {
      const place = [this.folder, id, ...names].join("/");
      const { isDirectory, size } = Deno.lstatSync(place);
      if (!isDirectory) return { id, at: Number(id.slice(0, -3)), path: names.join("/"), size };
      const [only] = fs.readdirSync(place);
      if (only === undefined) return undefined;
      names.push(only);
    }
  }
}
