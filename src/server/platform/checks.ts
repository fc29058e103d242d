/** How a feature tells doctor what it finds. */
import type { CheckResult } from "../../contract/doctor.ts";
import { formatDuration, SECOND } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { settlesWithin } from "../../lib/timers.ts";

export type Finding = Pick<CheckResult, "status" | "message">;

/** Anyone with `fleet.read` sees what it finds, and pages ask every few seconds: keep it cheap. */
export interface Check extends Pick<CheckResult, "name" | "scope"> {
  /** What it throws is reported as a failure. */
  run(): Finding | Promise<Finding>;
}

export function pass(message: string): Finding {
  return { status: "pass", message };
}

/** For a feature that is off. */
export function skip(message: string): Finding {
  return { status: "skip", message };
}

/** `problem` is worded like an error's message, and `remedy` is a sentence. */
export function warn(problem: string, remedy: string): Finding {
  return { status: "warn", message: `${problem}. ${remedy}` };
}

export function fail(problem: string, remedy: string): Finding {
  return { status: "fail", message: `${problem}. ${remedy}` };
}

/** Never throws, and gives up on a check that hangs. */
export async function runCheck(
  { name, scope, run }: Check,
  limitMs: number = 5 * SECOND,
): Promise<CheckResult> {
  const finding = Promise.try(run)
    .catch((error): Finding => ({ status: "fail", message: describeError(error) }));
  if (await settlesWithin(finding, limitMs)) return { name, scope, ...await finding };
  const late = `the check did not end within ${formatDuration(limitMs)}`;
  return { name, scope, ...fail(late, "Look for what it depends on in the server's log.") };
}
