import { Buffer } from "node:buffer";
import { setPriority } from "node:os";
import {
  MARKED_LIMIT_BYTES,
  OUTPUT_LIMIT_BYTES,
  type TaskOrder,
  type TaskOutcome,
} from "../../contract/task_orders.ts";
import { BoundedOutput } from "../../lib/bounded_output.ts";
import { formatDuration } from "../../lib/duration.ts";
import { type RunResult, runShell } from "../../lib/process.ts";

/** An outcome as far as it is known. */
export type Verdict = Pick<TaskOutcome, "status"> & Partial<Omit<TaskOutcome, "id">>;

/** The reason with which a command's signal aborts when its task has been cancelled. */
export const CANCELLED = "cancelled";

interface Setting {
  hostname: string;
  signal: AbortSignal;
  started(pid: number): void;
  /** Hides known secrets, also where a cut has left only a part of one. */
  mask(text: string): string;
}

const WINDOWS = Deno.build.os === "windows";

/** Runs an order's command in `/`, unless a guardrail stops it. */
export async function runCommand(order: TaskOrder, setting: Setting): Promise<Verdict> {
  const { id, command, nice, timeoutMs } = order;
  const { hostname, signal, mask } = setting;
  const { envoyGuardrail } = await import("../../policy/tasks/guardrails.ts");
  const danger = envoyGuardrail(command);
  if (danger) {
    return { status: "blocked", reason: `the envoy refused it, because ${danger.reason}` };
  }
  if (WINDOWS && order.posixOnly) {
    return { status: "blocked", reason: "a value with a quote in it is not safe in PowerShell" };
  }

  const result = await runShell(command, {
    nice,
    timeoutMs,
    signal,
    cwd: "/",
    env: { MUSTER_TASK_ID: id, MUSTER_HOSTNAME: hostname },
    outputLimit: OUTPUT_LIMIT_BYTES,
    started(pid: number): void {
      setting.started(pid);
      if (WINDOWS && nice > 0) setPriority(pid, nice);
    },
  });
  const [stdout, stderr] = [packed(mask(result.stdout)), packed(mask(result.stderr))];
  return {
    ...verdictOf(result, { timeoutMs, signal }),
    exitCode: result.ending === "exited" ? result.exitCode : null,
    stdout: stdout.base64,
    stderr: stderr.base64,
    truncated: result.truncated || stdout.cut || stderr.cut,
  };
}

function verdictOf(
  { ending, exitCode }: RunResult,
  { timeoutMs, signal }: { timeoutMs: number; signal: AbortSignal },
): Verdict {
  if (ending === "timeout") {
    return { status: "timeout", reason: `it was ended after ${formatDuration(timeoutMs)}` };
  }
  if (ending === "aborted") {
    return signal.reason === CANCELLED
      ? { status: "cancelled" }
      : { status: "lost", reason: "it was ended because the envoy was stopped" };
  }
  if (exitCode === null) return { status: "failed", reason: "it was ended by a signal" };
  return { status: exitCode === 0 ? "complete" : "failed" };
}

/** Masks, and the character that stands for invalid UTF-8, can make text outgrow the limit. */
function packed(text: string): { base64: string; cut: boolean } {
  const bytes = Buffer.from(text);
  if (bytes.length <= MARKED_LIMIT_BYTES) return { base64: bytes.toString("base64"), cut: false };
  const shorter = new BoundedOutput(OUTPUT_LIMIT_BYTES);
  shorter.add(bytes);
  // The amount in the mark would be only that of this second cut.
  const marked = String(shorter).replace(
    /\n\[\.\.\. [^\n]* cut \.\.\.\]\n/,
    "\n[... output cut ...]\n",
  );
  return { base64: Buffer.from(marked).toString("base64"), cut: true };
}
