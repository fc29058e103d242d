import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";
import { DAY, formatDuration, SECOND } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { thisExecutable } from "../../../lib/executable.ts";
import { runProgram } from "../../../lib/process.ts";
import type { JobAnswer, JobOrder, JOBS } from "./jobs.ts";

const START_SECONDS = 10;

interface Options {
  argument?: string;
  limitMs?: number;
  signal?: AbortSignal;
}

/**
 * Runs a job in another process of this program. A worker would not do: nothing can stop a thread
 * that is inside SQLite.
 */
export async function aside<Job extends keyof typeof JOBS>(
  job: Job,
  path: string,
  { argument = "", limitMs = DAY, signal }: Options = {},
): Promise<ReturnType<typeof JOBS[Job]>> {
  const output: Uint8Array[] = [];
  // The system ends the job even if this process has been killed meanwhile. It counts the time of
  // all threads, and starting uses several.
  const limited = `ulimit -t ${Math.ceil(2 * limitMs / SECOND) + START_SECONDS}; exec "$@"`;
  const { ending, exitCode, stderr } = await runProgram(
    "/bin/sh",
    ["-c", limited, "sh", ...ownCommand(), "database-job"],
    {
      input: Buffer.from(JSON.stringify({ job, path, argument } satisfies JobOrder)),
      onStdout: (chunk) => output.push(chunk),
      timeoutMs: limitMs,
      signal,
    },
  );
  if (ending === "timeout") {
    throw new MusterError("invalid", `the ${job} was cut off at ${formatDuration(limitMs)}`);
  }
  if (ending === "aborted") throw new MusterError("unavailable", `the ${job} was stopped`);
  if (exitCode !== 0) throw new MusterError("internal", `the database's ${job} failed: ${stderr}`);
  const answer: JobAnswer<ReturnType<typeof JOBS[Job]>> = JSON.parse(
    Buffer.concat(output).toString(),
  );
  if ("value" in answer) return answer.value;
  throw new MusterError(answer.status, answer.message);
}

function ownCommand(): string[] {
  const { path } = thisExecutable();
  if (path) return [path];
  return [Deno.execPath(), "run", "-A", fileURLToPath(import.meta.resolve("../../../../main.ts"))];
}
