/** What crosses an envoy's stream for a task. */
import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { notice, result } from "./stream_kinds.ts";

/** The kind of signed document that carries an order. A policy key signs it. */
export const TASK_DOCUMENT = "task";

/** For each of stdout and stderr. */
export const OUTPUT_LIMIT_BYTES = MIB;
/** The same, with room for the line that marks a cut. */
export const MARKED_LIMIT_BYTES = OUTPUT_LIMIT_BYTES + 64;

/** The server may send one again. An envoy acts on each id at most once. */
export const taskOrder = z.object({
  id: z.uuid(),
  /** `run` or `reboot`. An envoy that does not know the action says so, and does nothing. */
  action: z.string(),
  command: z.string(),
  /** Values in the command were quoted in a way that only a POSIX shell reads rightly. */
  posixOnly: z.boolean(),
  timeoutMs: z.number(),
  nice: z.int(),
  /** By the envoy's own clock. After this it must not be started. */
  expiresAt: z.number(),
});
export type TaskOrder = z.output<typeof taskOrder>;

/** UTF-8 in base64, because JSON would spend six bytes on each control character. */
const output = z.string().max(Math.ceil(MARKED_LIMIT_BYTES / 3) * 4);

const taskOutcome = z.object({
  id: z.string().max(64),
  /** `offline` is for an order that came too late. */
  status: z.enum(["complete", "failed", "timeout", "blocked", "offline", "lost", "cancelled"]),
  reason: z.string().max(1000),
  exitCode: z.int().nullable(),
  stdout: output,
  stderr: output,
  truncated: z.boolean(),
  durationMs: z.int().min(0),
});
export type TaskOutcome = z.output<typeof taskOutcome>;

export const taskResult = result("task", taskOutcome);
/** For an outcome that the envoy's disk would not take. */
export const taskOutcomeNotice = notice("task.outcome", taskOutcome);

const ids = z.object({ ids: z.array(z.string().max(64)).max(10_000) });

/** From the envoy on connecting, so that it hears of a cancel that it missed. */
export const tasksRunningNotice = notice("tasks.running", ids);
export const tasksCancelNotice = notice("tasks.cancel", ids);
