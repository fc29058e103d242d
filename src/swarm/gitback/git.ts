/** The system's git, for what is done to objects in any repository. */
import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { HOUR } from "../../lib/duration.ts";
import { errorCode, MusterError } from "../../lib/errors.ts";
import { type RunOptions, runProgram } from "../../lib/process.ts";
import { oneLine } from "../../lib/text.ts";

interface Run {
  /** For its input. */
  lines?: readonly string[];
  /** Exit codes that are answers, besides 0. */
  tolerate?: readonly number[];
  onStdout?(chunk: Uint8Array): void;
  /** The start of the command line, in place of `git`. */
  through?: readonly string[];
}

/**
 * A node cannot enter the folders above its own, and git's larger commands (`init`, `bundle`, `gc`,
 * and any with `--all`) look at each of those. So only plumbing that does not is used.
 */
export class Git {
  /** With neither `cwd` nor `GIT_DIR`, it is the repository that this process is in. */
  constructor(private readonly where: Pick<RunOptions, "cwd" | "env"> = {}) {}

  async run(
    args: string[],
    { lines = [], tolerate = [], onStdout, through: [program, ...before] = ["git"] }: Run = {},
  ): Promise<{ ok: boolean; lines: string[] }> {
    const chunks: Uint8Array[] = [];
    let unwritten: unknown;
    const stopping = new AbortController();
    const { exitCode, stderr } = await runProgram(program!, [...before, ...args], {
      ...this.where,
      timeoutMs: HOUR,
      signal: stopping.signal,
      input: lines.length > 0 ? Buffer.from(`${lines.join("\n")}\n`) : undefined,
      onStdout(chunk): void {
        try {
          if (onStdout) onStdout(chunk);
          else chunks.push(chunk);
        } catch (error) {
          stopping.abort(unwritten ??= error);
        }
      },
    }).catch((cause) => {
      if (errorCode(cause) !== "ENOENT") throw cause;
      throw new MusterError("unavailable", "git is not installed", { cause });
    });
    if (unwritten) throw unwritten;
    if (exitCode !== 0 && !tolerate.includes(exitCode ?? -1)) {
      throw new MusterError("conflict", `git ${args[0]} failed: ${oneLine(stderr.trim(), 500)}`);
    }
    const text = Buffer.concat(chunks).toString();
    return { ok: exitCode === 0, lines: text.split("\n").filter(Boolean) };
  }

  /** The object that each name means, or nothing where there is none. */
  async resolve(names: readonly string[]): Promise<(string | undefined)[]> {
    if (names.length === 0) return [];
    const { lines } = await this.run(["cat-file", "--batch-check=%(objectname)"], { lines: names });
    return lines.map((line) => /^[0-9a-f]+$/.test(line) ? line : undefined);
  }

  /** Whether a commit has another in its history. */
  async contains(commit: string, ancestor: string): Promise<boolean> {
    const args = ["merge-base", "--is-ancestor", ancestor, commit];
    return commit === ancestor || (await this.run(args, { tolerate: [1, 128] })).ok;
  }

  /**
   * Writes a bundle of all that `wants` reach and `haves` do not. `git bundle create` would need a
   * ref for each, and refuses to make an empty one, so the header is written here.
   */
  async bundle(
    path: string,
    { wants, haves }: { wants: readonly string[]; haves: readonly string[] },
  ): Promise<void> {
    const tips = [...new Set(wants)];
    const known = (await this.resolve([...new Set(haves)])).flatMap((oid) => oid ? `^${oid}` : []);
    const fd = fs.openSync(path, "w", 0o600);
    try {
      const refs = tips.map((oid) => `${oid} refs/kept/${oid}\n`).join("");
      fs.writeFileSync(fd, `# v2 git bundle\n${refs}\n`);
      await this.run(
        ["pack-objects", "--revs", "--thin", "--delta-base-offset", "--stdout", "-q"],
        {
          lines: [...tips, ...known],
          onStdout: (chunk) => fs.writeFileSync(fd, chunk),
        },
      );
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Takes a bundle's objects, and moves no ref. */
  async unbundle(path: string): Promise<void> {
    // The pack follows the header's blank line.
    const strip = 'while IFS= read -r line && [ -n "$line" ]; do :; done; exec git "$@"';
    const through = ["/bin/sh", "-c", `{ ${strip}; } <"$0"`, path];
    await this.run(["index-pack", "--stdin", "--fix-thin"], { through });
  }
}
