import { spawn, spawnSync } from "node:child_process";
import process from "node:process";
import type { Readable } from "node:stream";
import { BoundedOutput } from "./bounded_output.ts";
import { KIB } from "./bytes.ts";
import { SECOND } from "./duration.ts";
import { groupsUnder } from "./process_family.ts";
import { settlesWithin, sleep } from "./timers.ts";

export interface RunOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  cwd?: string;
  /** Added to our own environment. */
  env?: Record<string, string>;
  /** How much of each of stdout and stderr to keep. Default 16 KiB. */
  outputLimit?: number;
  /** What it reads. Default: nothing. */
  input?: Uint8Array;
  /** Is given its stdout as it comes, whole and as bytes. */
  onStdout?(chunk: Uint8Array): void;
  /** The ids to run it under. */
  ids?: { uid: number; gid: number };
  /** For a caller who keeps its own record of the group. {@link onRunningGroups} is then not told. */
  started?(pid: number): void;
}

export interface RunResult {
  /** Whether it ended by itself or we ended it. */
  ending: "exited" | "timeout" | "aborted";
  /** `null` when a signal ended it. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  truncated: boolean;
}

const WINDOWS = Deno.build.os === "windows";
const FALLBACK_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const GRACE_MS = 2 * SECOND;
const DRAIN_MS = 200;

/** The id of each process group that we are waiting for, with the time at which it will be ended. */
const runningGroups = new Map<number, number>();
const groupListeners = new Set<(groups: ReadonlyMap<number, number>) => void>();

/** Calls `listener` whenever a program starts or ends, with the groups and their deadlines. */
export function onRunningGroups(
  listener: (groups: ReadonlyMap<number, number>) => void,
): Disposable {
  groupListeners.add(listener);
  return { [Symbol.dispose]: () => groupListeners.delete(listener) };
}

function trackGroup(pid: number | undefined, deadline: number): Disposable | undefined {
  if (pid === undefined) return undefined;
  const announce = (): void => groupListeners.forEach((listener) => listener(runningGroups));
  runningGroups.set(pid, deadline);
  announce();
  return {
    [Symbol.dispose](): void {
      runningGroups.delete(pid);
      announce();
    },
  };
}

/**
 * Runs its arguments once it has read a line, which is sent after the process is on record. So an
 * envoy that dies at any moment leaves no command running that the next one does not know of.
 */
const ON_CUE = ["-c", 'read -r muster_cue && exec "$@" </dev/null', "sh"];
const CUE = Uint8Array.of(0x0a);

/** Runs a command line in the system's shell, with nothing to read. Windows ignores `nice`. */
export function runShell(
  command: string,
  { nice = 0, ...options }: Omit<RunOptions, "input"> & { nice?: number },
): Promise<RunResult> {
  if (WINDOWS) {
    const flags = ["-NoProfile", "-NonInteractive", "-Command"];
    return runProgram("powershell.exe", [...flags, command], options);
  }
  // Lowering the priority after the start would miss whatever the shell had started by then.
  const niced = nice > 0 ? ["nice", "-n", String(nice)] : [];
  const cued = [...ON_CUE, ...niced, "/bin/sh", "-c", command];
  return runProgram("/bin/sh", cued, { ...options, input: CUE });
}

/**
 * Runs a program in a process group of its own. A timeout or an abort ends the
 * whole group.
 */
export async function runProgram(
  program: string,
  args: string[],
  { timeoutMs, signal, cwd, env, outputLimit = 16 * KIB, input, onStdout, ids, started }:
    RunOptions,
): Promise<RunResult> {
  // Started and then ended at once, a short command would still have done its work.
  if (signal?.aborted) {
    return { ending: "aborted", exitCode: null, stdout: "", stderr: "", truncated: false };
  }
  const child = spawn(program, args, {
    cwd,
    env: { PATH: FALLBACK_PATH, ...process.env, ...env },
    stdio: [input ? "pipe" : "ignore", "pipe", "pipe"],
    ...ids,
    detached: !WINDOWS,
  });
  using _tracked = started ? undefined : trackGroup(child.pid, Date.now() + timeoutMs);
  if (child.pid !== undefined) started?.(child.pid);
  const stdout = new BoundedOutput(outputLimit);
  const stderr = new BoundedOutput(outputLimit);
  // It gets a copy, since the chunk itself may be freed at once.
  if (onStdout) child.stdout?.on("data", (chunk: Uint8Array) => onStdout(new Uint8Array(chunk)));
  collect(child.stdout, stdout);
  collect(child.stderr, stderr);
  // A program need not read all that it is given.
  child.stdin?.on("error", () => {}).end(input);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const exited = new Promise<number | null>((resolve, reject) => {
    child.once("exit", resolve);
    child.once("error", reject);
  });

  const over = new AbortController();
  const stop = (): void => over.abort();
  let running = true;
  exited.finally(() => (running = false)).then(stop, stop);
  signal?.addEventListener("abort", stop);
  await sleep(timeoutMs, over.signal);
  signal?.removeEventListener("abort", stop);

  const ending = !running ? "exited" : signal?.aborted ? "aborted" : "timeout";
  if (running && child.pid !== undefined) {
    // Found first, because a child that has lost its parent can no longer be traced.
    const groups = groupsUnder(child.pid);
    for (const group of groups) signalGroup(group, "SIGTERM");
    await settlesWithin(exited, GRACE_MS);
    for (const group of [...groups, ...groupsUnder(child.pid)]) signalGroup(group, "SIGKILL");
  }
  const exitCode = await exited;
  // A daemon that the command started may hold the pipes open for ever.
  if (!await settlesWithin(closed, DRAIN_MS)) [child.stdout, child.stderr].forEach(handOver);
  return {
    ending,
    exitCode,
    stdout: String(stdout),
    stderr: String(stderr),
    truncated: stdout.truncated || stderr.truncated,
  };
}

function collect(pipe: Readable | null, output: BoundedOutput): void {
  pipe?.on("data", (chunk: Uint8Array<ArrayBuffer>) => {
    output.add(chunk);
    // This frees it now. Left to the garbage collector, a flood piles up 100 MiB and more.
    if (output.truncated && chunk.length === chunk.buffer.byteLength) chunk.buffer.transfer(0);
  });
}

/** Gives a pipe a reader that outlives us. Without one, its writer dies at the next write. */
function handOver(pipe: Readable | null): void {
  if (WINDOWS || !pipe || pipe.readableEnded) return;
  const reader = spawn("/bin/cat", { stdio: [pipe, "ignore", "ignore"], detached: true, cwd: "/" });
  reader.once("spawn", () => pipe.destroy()).once("error", () => {}).unref();
}

/** Signals a process and all that it started. */
export function signalGroup(pid: number | undefined, signal: "SIGTERM" | "SIGKILL"): void {
  if (pid === undefined) return;
  try {
    if (WINDOWS) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}
