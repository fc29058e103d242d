import { join, relative, sep } from "node:path";
import { formatBytes, MIB } from "../../../lib/bytes.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip, compareText } from "../../../lib/text.ts";

const LIMITS = { pageBytes: MIB, imageBytes: 16 * MIB, entries: 5000 };

export function isPage(name: string): boolean {
  return /\.(md|markdown)$/i.test(name);
}

/** A folder of pages. Nothing hidden is read, and nothing outside it, even through a link. */
export class Library {
  constructor(private readonly folder: string) {}

  /** Each folder's pages by name, before those of its subfolders. */
  async list(): Promise<string[]> {
    const pages: string[] = [];
    const folders = [""];
    let seen = 0;
    for (const folder of folders) {
      const entries = await Array.fromAsync(Deno.readDir(join(this.folder, folder))).catch(
        () => [],
      );
      for (const { name, isDirectory } of entries.sort((a, b) => compareText(a.name, b.name))) {
        if (name.startsWith(".") || seen++ > LIMITS.entries) continue;
        if (isDirectory) folders.push(`${folder}${name}/`);
        else if (isPage(name) && await this.#find(folder + name)) pages.push(folder + name);
      }
    }
    return pages;
  }

  /** A page or an image. Throws a 404 or a 413. */
  async read(name: string): Promise<Uint8Array<ArrayBuffer>> {
    const found = await this.#find(name);
    if (!found) throw new MusterError("notFound", `there is no page "${clip(name, 200)}"`);
    const limit = isPage(name) ? LIMITS.pageBytes : LIMITS.imageBytes;
    if (found.size <= limit) return Deno.readFile(found.path);
    throw new MusterError("tooLarge", `${name} may be at most ${formatBytes(limit)}`);
  }

  async #find(name: string): Promise<{ path: string; size: number } | undefined> {
    try {
      const path = await Deno.realPath(join(this.folder, name));
      const steps = relative(await Deno.realPath(this.folder), path).split(sep);
      const { isFile, size } = await Deno.stat(path);
      // A step out of the folder starts with a dot too.
      if (isFile && !steps.some((step) => step.startsWith("."))) return { path, size };
    } catch {
      // What cannot be reached counts as not there.
    }
  }
}
