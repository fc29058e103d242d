import { statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { MIB } from "../../../lib/bytes.ts";
import { formatDuration, MINUTE } from "../../../lib/duration.ts";
import { findOsAccount, type OsAccount } from "../../../lib/os_accounts.ts";
import { runProgram, type RunResult } from "../../../lib/process.ts";
import { clip } from "../../../lib/text.ts";
import { FailureWithOutput, type Host } from "../provider.ts";

/** Cron and `su` often give a `PATH` without the administrator's programs. */
const SYSTEM_PATH = [
  ..."/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin".split(":"),
  ...Deno.build.os === "darwin" ? ["/opt/homebrew/bin"] : [],
];

export interface CallOptions {
  env?: Record<string, string>;
  /** Default one minute. */
  timeoutMs?: number;
  /** The exit codes that are no failure. Default 0 alone. */
  accept?: readonly number[] | "any";
  /** The user to run it as, with their home. */
  as?: OsAccount;
  input?: string;
}

/** The host's own programs, run with no shell and in the C locale, so that output can be read. */
export class Programs {
  constructor(
    readonly signal: AbortSignal,
    private readonly folders: readonly string[] = searchPath(),
    private readonly timeoutMs?: number,
  ) {}

  /** Programs that a resource runs, under its `timeout`. */
  static of({ signal, timeoutMs }: Host): Programs {
    // The resource's own timer ends them, and words the failure.
    return new Programs(signal, searchPath(), timeoutMs && timeoutMs + MINUTE);
  }

  has(name: string): boolean {
    return this.#find(name) !== undefined;
  }

  /** Throws, with the program's last words, unless it ends with an accepted code. */
  async run([name, ...args]: readonly string[], options: CallOptions = {}): Promise<RunResult> {
    const { accept = [0], input } = options;
    const timeoutMs = this.timeoutMs ?? options.timeoutMs ?? MINUTE;
    const program = this.#find(name!);
    if (!program) throw new Error(`this host has no ${name} program`);
    // Homebrew belongs to a user, and refuses to run as root.
    const as = name === "brew" ? await ownerOf(program) : options.as;
    const result = await runProgram(program, args, {
      timeoutMs,
      signal: this.signal,
      cwd: "/",
      env: {
        PATH: this.folders.join(delimiter),
        LC_ALL: "C",
        ...as && { HOME: as.fields.at(-2)!, USER: as.name, LOGNAME: as.name },
        ...options.env,
      },
      ids: as && as.id !== Deno.uid() ? { uid: as.id, gid: Number(as.fields[3]) } : undefined,
      input: input === undefined ? undefined : new TextEncoder().encode(input),
      outputLimit: 16 * MIB,
    });
    const { ending, exitCode, stderr } = result;
    const output = outputOf(result);
    if (ending === "timeout") {
      throw new FailureWithOutput(`${name} timed out after ${formatDuration(timeoutMs)}`, output);
    }
    if (ending === "aborted" || exitCode === null) {
      throw new FailureWithOutput(`${name} was ended by a signal`, output);
    }
    if (accept === "any" || accept.includes(exitCode)) return result;
    const reason = clip(stderr.trim().split("\n").at(-1)!, 300);
    throw new FailureWithOutput(
      `${name} exited with ${exitCode}${reason && `: ${reason}`}`,
      output,
    );
  }

  /** The lines that a program prints, without the empty ones. */
  async lines(command: readonly string[], options?: CallOptions): Promise<string[]> {
    const { stdout, truncated } = await this.run(command, options);
    if (truncated) throw new Error(`${command[0]} printed more than can be read`);
    return stdout.split("\n").filter((line) => line.trim() !== "");
  }

  /** Like {@link lines}, with each line split into words. */
  async rows(command: readonly string[], options?: CallOptions): Promise<string[][]> {
    return (await this.lines(command, options)).map((line) => line.trim().split(/\s+/));
  }

  #find(name: string): string | undefined {
    return this.folders.map((folder) => join(folder, name)).find(isExecutable);
  }
}

/** The end of what a program printed, short enough for a report. */
export function outputOf({ stdout, stderr }: RunResult): string {
  return [stdout, stderr].map((text) => text.trimEnd().slice(-8000)).filter(Boolean).join("\n");
}

async function ownerOf(path: string): Promise<OsAccount | undefined> {
  const { uid } = statSync(path);
  if (uid === 0 || Deno.uid() !== 0) return undefined;
  const { stdout } = await runProgram("id", ["-un", String(uid)], { timeoutMs: MINUTE });
  const account = await findOsAccount("passwd", stdout.trim());
  if (account) return account;
  throw new Error(`${path} belongs to ${uid}, who is not a user`);
}

function searchPath(): string[] {
  const given = (Deno.env.get("PATH") ?? "").split(delimiter).filter(Boolean);
  return [...new Set([...given, ...SYSTEM_PATH])];
}

function isExecutable(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false; // A folder on the path that we may not enter.
  }
}
