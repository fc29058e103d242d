import * as fs from "node:fs";
import { join } from "node:path";
import { syncFolder, writeAtomic } from "../../lib/atomic_file.ts";
import { KIB } from "../../lib/bytes.ts";
import { HOUR } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { Git } from "./git.ts";

const KEPT = "refs/kept/";
const MOST_PACKS = 20;

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tfsync = all
`;

/**
 * An ordinary bare repository, which git can clone as it lies. Everything that was ever pushed is
 * pinned under `refs/kept/`, so neither a forced push nor a deletion loses a commit.
 */
export class BareRepository extends Git {
  /** Makes it, if it is not there. `cwd` is for a process that cannot name its own. */
  constructor(readonly path: string, cwd?: string) {
    const alone = {
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: "/dev/null",
      HOME: "/nonexistent",
    };
    super({ cwd, env: { ...alone, GIT_DIR: path, GIT_NO_REPLACE_OBJECTS: "1", LC_ALL: "C" } });
    if (fs.existsSync(join(path, "HEAD"))) return;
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
    const check = ["rev-list", "--objects", "--quiet", "--stdin", "--not", `--glob=${KEPT}*`];
    if (!(await this.run(check, { lines, tolerate: [128] })).ok) {
      throw new MusterError("invalid", "part of the history is missing", {
        hint: 'A shallow clone needs "git fetch --unshallow" first.',
      });
    }
    syncFolder(join(this.path, "objects/pack"));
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

  /** Makes one pack, once pushes have left many. A recent one may be of a push not yet pinned. */
  async tidy(now: number = Date.now()): Promise<void> {
    const folder = join(this.path, "objects/pack");
    const old = fs.readdirSync(folder).filter((name) =>
      name.endsWith(".pack") && fs.statSync(join(folder, name)).mtimeMs < now - HOUR
    ).map((name) => name.replace(/\.pack$/, ""));
    if (old.length <= MOST_PACKS) return;
    const pins = await this.run(["for-each-ref", "--format=%(objectname)", KEPT]);
    const repack = ["pack-objects", "--revs", "--delta-base-offset", "-q", join(folder, "pack")];
    const made = (await this.run(repack, pins)).lines.map((hash) => `pack-${hash}`);
    syncFolder(folder);
    for (const name of old.filter((own) => !made.includes(own))) {
      for (const end of ["idx", "pack", "rev"]) {
        fs.rmSync(`${folder}/${name}.${end}`, { force: true });
      }
    }
    await this.run(["pack-refs", "--all"]);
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
