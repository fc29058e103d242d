import { z } from "zod/v4";
import { asText } from "../lib/scalars.ts";
import { pageLimit, queryFlag, time } from "./fields.ts";
import { eventsOf, route } from "./route.ts";

/** A command is one argument of the shell, and Linux allows an argument 128 KiB. */
export const TASK_LIMITS = { commandBytes: 100_000, timeoutSecs: 7 * 24 * 3600, nice: 19 } as const;
export const DEFAULT_TIMEOUT_SECS = 60;

export const TARGET_STATUSES = [
  "pending",
  "dispatched",
  "complete",
  "failed",
  "timeout",
  "blocked",
  "offline",
  "lost",
  "skipped",
  "cancelled",
] as const;
export type TargetStatus = typeof TARGET_STATUSES[number];

/** Whether a target has yet to end. */
export function isOpen(status: TargetStatus): boolean {
  return status === "pending" || status === "dispatched";
}

export const shellCommand = z.string()
  .regex(/\S/, "must not be empty")
  .refine((text) => !text.includes("\0"), "must not contain a NUL character")
  .refine(
    (text) => new TextEncoder().encode(text).length <= TASK_LIMITS.commandBytes,
    `may have at most ${TASK_LIMITS.commandBytes} bytes`,
  );

export const batchSize = asText(
  z.string().regex(
    /^([1-9]\d{0,8}|([1-9]\d?|100)%)$/,
    "must be a count from 1, or a percentage from 1% to 100%",
  ),
);
export const maxFailures = asText(
  z.string().regex(/^(\d{1,9}|(\d\d?|100)%)$/, "must be a count, or a percentage up to 100%"),
);

export const operatorLabel = z.string().min(1).max(256).default("api")
  .describe("A label. The audit chain names the caller.");

const scalar = z.union([z.string(), z.number(), z.boolean()]);
export const givenParams = z.record(
  z.string(),
  z.union([scalar, z.array(scalar)], "must be text, a number, true, false or a list of those"),
);
export type GivenParams = z.output<typeof givenParams>;

const dispatchRequest = z.strictObject({
  command: shellCommand.optional().describe("For the host's shell. It is never a template."),
  target: z.string().optional(),
  operator: operatorLabel,
  timeout: z.int().min(1).max(TASK_LIMITS.timeoutSecs).optional()
    .describe(`Seconds for each target. Default ${DEFAULT_TIMEOUT_SECS}.`),
  nice: z.int().min(0).max(TASK_LIMITS.nice).optional(),
  batchSize: batchSize.optional(),
  maxFailures: maxFailures.optional().describe("Start no more targets after this many failures"),
  healthCheck: shellCommand.optional().describe("Run on each batch's hosts before the next starts"),
  dryRun: z.boolean().default(false),
  taskName: z.string().min(1).max(256).optional(),
  params: givenParams.optional(),
  force: z.boolean().default(false).describe("Skip the server's guardrail, but not the envoy's"),
});
export type DispatchRequest = z.output<typeof dispatchRequest>;

export const targetCounts = z.partialRecord(z.enum(TARGET_STATUSES), z.int())
  .describe("How many targets have each status");
export type TargetCounts = z.output<typeof targetCounts>;

const taskRun = z.object({
  id: z.string(),
  command: z.string(),
  target: z.string(),
  operator: z.string(),
  status: z.enum(["pending", "running", "complete", "cancelled", "aborted"]),
  reason: z.string().describe("Why it was cancelled or aborted"),
  totalTargets: z.int(),
  counts: targetCounts,
  timeoutSecs: z.int(),
  nice: z.int(),
  batchSize: z.string().nullable(),
  maxFailures: z.string().nullable(),
  healthCheck: z.string().nullable(),
  healthCheckId: z.string().nullable().describe("The task run of the latest health check"),
  currentBatch: z.int(),
  totalBatches: z.int(),
  taskName: z.string().nullable(),
  workflowId: z.string().nullable().describe("Set for a workflow's step"),
  forced: z.boolean(),
  createdAt: time,
  finishedAt: time.nullable(),
});
export type TaskRun = z.output<typeof taskRun>;

export const taskTarget = z.object({
  id: z.string().describe("The envoy's"),
  hostname: z.string(),
  batch: z.int(),
  status: z.enum(TARGET_STATUSES),
  reason: z.string().describe("What the status and the exit code do not say"),
  command: z.string().optional().describe("Set where it differs from the run's"),
  exitCode: z.int().nullable(),
  stdout: z.string(),
  stderr: z.string(),
  truncated: z.boolean(),
  durationMs: z.int(),
});
export type TaskTarget = z.output<typeof taskTarget>;

const dispatched = z.object({
  id: z.string().describe("Empty for a dry run"),
  status: z.enum([...taskRun.shape.status.options, "dry_run"]),
  command: z.string(),
  targetGlob: z.string(),
  totalTargets: z.int(),
  targets: z.array(taskTarget),
});
export type Dispatched = z.output<typeof dispatched>;

const taskEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("run"), task: taskRun }).describe("First, and when the run changes"),
  z.object({ type: z.literal("target"), target: taskTarget })
    .describe("For each target as it stands, and again whenever it changes"),
  z.object({ type: z.literal("end"), task: taskRun }).describe("Last"),
]);
export type TaskEvent = z.output<typeof taskEvent>;

export const historyQuery = z.object({
  limit: pageLimit(20, 200),
  before: z.string().optional().describe("Only runs older than the one with this id"),
});

export const outputQuery = z.object({
  omitOutput: queryFlag.describe("Leave stdout and stderr empty"),
});

export const tasksApi = {
  dispatchTask: route({
    method: "POST",
    path: "/api/v1/task",
    summary: "Run a command or a defined task on the envoys that a target matches",
    access: "push.execute",
    body: dispatchRequest,
    response: dispatched,
    status: 201,
  }),
  listTasks: route({
    method: "GET",
    path: "/api/v1/task",
    summary: "List task runs, newest first",
    access: "fleet.read",
    query: historyQuery,
    response: z.object({ tasks: z.array(taskRun) }),
  }),
  getTask: route({
    method: "GET",
    path: "/api/v1/task/{id}",
    summary: "Show a task run and its targets",
    access: "fleet.read",
    query: outputQuery,
    response: z.object({ task: taskRun, targets: z.array(taskTarget) }),
  }),
  watchTask: route({
    method: "GET",
    path: "/api/v1/task/{id}/events",
    summary: "Follow a task run to its end, as server-sent events",
    access: "fleet.read",
    query: outputQuery,
    response: eventsOf(taskEvent),
  }),
  rerunTask: route({
    method: "POST",
    path: "/api/v1/task/{id}/rerun",
    summary: "Repeat a task run on its targets, or on those that did not succeed",
    access: "push.execute",
    body: dispatchRequest.pick({ operator: true, dryRun: true, force: true })
      .extend({ failed: z.boolean().default(false) }),
    response: dispatched,
    status: 201,
  }),
  cancelTask: route({
    method: "POST",
    path: "/api/v1/task/{id}/cancel",
    summary: "Cancel a task run, and end its commands",
    access: "push.execute",
    response: z.object({
      status: z.literal("cancelled"),
      id: z.string(),
      alreadyEnded: z.boolean().describe("If so, its record stays as it was"),
    }),
  }),
  cancelRunningTasks: route({
    method: "POST",
    path: "/api/v1/task/cancel-running",
    summary: "Cancel every task run that has not ended, workflows' steps included",
    access: "push.execute",
    response: z.object({ status: z.literal("cancelled"), count: z.int() }),
  }),
};
