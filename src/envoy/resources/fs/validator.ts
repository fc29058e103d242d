import { realpathSync } from "node:fs";
import { MINUTE } from "../../../lib/duration.ts";
import { runShell } from "../../../lib/process.ts";
import { FailureWithOutput, type Host } from "../provider.ts";
import { outputOf } from "../system/programs.ts";

const PATH_WORD = Deno.build.os === "windows" ? '"$env:MUSTER_FILE"' : '"$MUSTER_FILE"';

/** Throws unless a resource's `validate` command, if it has one, accepts the file at `candidate`. */
export async function runValidator(
  command: string | undefined,
  candidate: string,
  { signal, timeoutMs }: Host,
): Promise<void> {
  if (command === undefined) return;
  // A folder that we hold open has another name in another process.
  const path = candidate.replace(/^\/proc\/self(?=\/)/, (self) => realpathSync(self));
  // The path travels in a variable, so that nothing in it is read as shell syntax.
  const result = await runShell(command.replace(/(["']?)%s\1/g, () => PATH_WORD), {
    cwd: "/",
    env: { MUSTER_FILE: path },
    timeoutMs: MINUTE + (timeoutMs ?? 0),
    signal,
  });
  if (result.ending === "exited" && result.exitCode === 0) return;
  const fate = result.ending === "timeout"
    ? "timed out after 1m"
    : result.exitCode === null
    ? "was ended by a signal"
    : `exited with ${result.exitCode}`;
  const message = `the validate command ${fate}, so the file is left alone`;
  throw new FailureWithOutput(message, outputOf(result));
}
