import * as fs from "node:fs";
import { join } from "node:path";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { KIB } from "../../lib/bytes.ts";
import { MusterError } from "../../lib/errors.ts";
import { Git } from "./git.ts";

const KEPT = "refs/kept/";

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tfsync = all
[gc]
\tautoDetach = false
`;

/**
 * An ordinary bare repository, which git can clone as it lies. Everything that was ever pushed is
 * pinned under `refs/kept/`, so neither a forced push nor a deletion loses a commit.
 */
export class BareRepository extends Git {
  /** Makes it, if it is not there. `cwd` is for a process that cannot name its own. */
  constructor(readonly path: string, cwd?: string) {
    const alone = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null", HOME: "/nonexistent" };
    super({ cwd, env: { ...alone, GIT_DIR: path, GIT_NO_REPLACE_OBJECTS: "1", LC_ALL: "C" } });
    if (fs.existsSync(join(path, "HEAD"))) return;
    // "git init" must be able to enter every folder above, which a node cannot.
    for (const name of ["objects/pack", "refs"]) {
      Deno.mkdirSync(join(path, name), { recursive: true, mode: 0o700 });
    }
    writeAtomic(join(path, "config"), CONFIG);
    writeAtomic(join(path, "HEAD"), "ref: refs/heads/main\n");
  }

  /** Throws unless all that they reach is here. */
  async pin(oids: readonly string[]): Promise<void> {
    const lines = [...new Set(oids)];
    if (lines.length === 0) return;
    const check = ["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"];
    if (!(await this.run(check, { lines, tolerate: [128] })).ok) {
      throw new MusterError("invalid", "part of the history is missing", {
        hint: 'A shallow clone needs "git fetch --unshallow" first.',
      });
    }
    await this.#move(lines.map((oid) => `update ${KEPT}${oid} ${oid}`));
  }

  /** Makes these its refs, besides the pins. */
  async show(refs: ReadonlyMap<string, string>, head: string | null): Promise<void> {
    const { lines } = await this.run(["for-each-ref", "--format=%(refname) %(objectname)"]);
    const held = new Map(
      lines.filter((line) => !line.startsWith(KEPT))
        .map((line) => line.split(" ") as [string, string]),
    );
    // Apart, since a name that goes may be the folder of one that comes.
    await this.#move([...held.keys()].filter((name) => !refs.has(name)).map((n) => `delete ${n}`));
    await this.#move(
      [...refs].filter(([name, oid]) => held.get(name) !== oid)
        .map(([name, oid]) => `update ${name} ${oid}`),
    );
    const [file, text] = [join(this.path, "HEAD"), `ref: ${head}\n`];
    if (head && fs.readFileSync(file, "utf8") !== text) writeAtomic(file, text);
  }

  async bytes(): Promise<number> {
    const { lines } = await this.run(["count-objects", "-v"]);
    return lines.reduce((sum, line) => sum + Number(/^size\S*: (\d+)/.exec(line)?.[1] ?? 0), 0) *
      KIB;
  }

  /** Packs it, once pushes have left many small packs. */
  async tidy(): Promise<void> {
    await this.run(["gc", "--auto", "--quiet"]);
  }

  /** Removes the locks of a git that was killed. None may be running. */
  unlock(folder: string = this.path): void {
    for (const { name, isDirectory } of Deno.readDirSync(folder)) {
      if (isDirectory && name !== "objects") this.unlock(join(folder, name));
      else if (name.endsWith(".lock")) Deno.removeSync(join(folder, name));
    }
  }

  async #move(lines: string[]): Promise<void> {
    if (lines.length > 0) await this.run(["update-ref", "--stdin"], { lines });
  }
}
