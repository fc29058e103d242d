/** Programs that an operator wrote. */
import { Buffer } from "node:buffer";
import { formatBytes } from "../../../lib/bytes.ts";
import { formatDuration, MINUTE } from "../../../lib/duration.ts";
import { runProgram } from "../../../lib/process.ts";
import { FailureWithOutput, type Host, NotThereYet } from "../provider.ts";

/** The path to run a script by. Throws if a user could have put their own code there. */
export function trustedScript(path: string, { folders }: Host): string {
  const entry = folders.find(path);
  if (!entry?.stats) throw new NotThereYet(`there is no ${path} on this host`);
  const { at, stats } = entry;
  if (!stats.isFile()) throw new Error(`${path} is not a regular file, so it is not run`);
  if (Deno.build.os === "windows") return at;
  const foreign = ![0, Deno.uid()].includes(stats.uid) || (stats.mode & 0o022) !== 0;
  if (foreign || !folders.isOurs(path)) {
    throw new Error(`an unprivileged user could change ${path}, so it is not run`);
  }
  if ((stats.mode & 0o100) === 0) throw new Error(`${path} is not executable`);
  return at;
}

interface Call {
  input: Uint8Array;
  env?: Record<string, string>;
  /** Unless the resource has a `timeout`. */
  timeoutMs: number;
  mostBytes: number;
  /** What to call it in a failure. Default: its path. */
  name?: string;
}

/** Gives all that a script prints, byte for byte. Throws unless it exits with 0. */
export async function runScript(
  [program, ...args]: readonly string[],
  host: Host,
  { input, env, timeoutMs, mostBytes, name = program }: Call,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const flood = new AbortController();
  let size = 0;
  const { ending, exitCode, stderr } = await runProgram(program!, args, {
    cwd: "/",
    env,
    input,
    timeoutMs: host.timeoutMs ? host.timeoutMs + MINUTE : timeoutMs,
    signal: AbortSignal.any([host.signal, flood.signal]),
    onStdout: (chunk) => (size += chunk.length) > mostBytes ? flood.abort() : chunks.push(chunk),
  });
  if (ending === "exited" && exitCode === 0 && size <= mostBytes) return Buffer.concat(chunks);
  const fate = size > mostBytes
    ? `printed more than ${formatBytes(mostBytes)}`
    : ending === "timeout"
    ? `timed out after ${formatDuration(timeoutMs)}`
    : exitCode === null
    ? "was ended by a signal"
    : `exited with ${exitCode}`;
  throw new FailureWithOutput(`${name} ${fate}`, stderr.trimEnd());
}
