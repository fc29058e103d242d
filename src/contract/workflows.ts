import { z } from "zod/v4";
import { time } from "./fields.ts";
import { eventsOf, route } from "./route.ts";
import {
  givenParams,
  historyQuery,
  operatorLabel,
  outputQuery,
  targetCounts,
  taskTarget,
} from "./tasks.ts";

const workflowRun = z.object({
  id: z.string(),
  workflowName: z.string(),
  status: z.enum(["running", "aborting", "complete", "failed", "aborted"]),
  reason: z.string().describe("Why it failed or was aborted"),
  currentStep: z.int().describe("Its place in the definition, from 1"),
  totalSteps: z.int(),
  currentBatch: z.int(),
  totalBatches: z.int(),
  failures: z.int().describe("Hosts whose last try at some step failed, in the batches that ended"),
  target: z.string().nullable(),
  operator: z.string(),
  createdAt: time,
  finishedAt: time.nullable(),
});
export type WorkflowRun = z.output<typeof workflowRun>;

const stepResult = z.object({
  number: z.int().describe("In the order that steps were reached, from 1"),
  name: z.string(),
  batch: z.int(),
  status: z.enum(["running", "complete", "failed", "skipped", "cancelled"]),
  reason: z.string(),
  taskId: z.string().nullable().describe("The task run that carries it out, if it got that far"),
  counts: targetCounts,
  startedAt: time,
  finishedAt: time.nullable(),
});
export type StepResult = z.output<typeof stepResult>;

const workflowDetail = workflowRun.extend({
  steps: z.array(stepResult.extend({ targets: z.array(taskTarget) })),
});
export type WorkflowDetail = z.output<typeof workflowDetail>;

const workflowEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("run"), workflow: workflowRun }).describe("First"),
  z.object({ type: z.literal("step"), step: stepResult })
    .describe("For each step so far, then as each starts and ends"),
  z.object({ type: z.literal("end"), workflow: workflowRun }).describe("Last"),
]);
export type WorkflowEvent = z.output<typeof workflowEvent>;

const workflowRequest = z.strictObject({
  name: z.string().min(1).max(256),
  operator: operatorLabel,
  target: z.string().optional().describe("In place of the workflow's. A step's own still holds."),
  params: givenParams.optional(),
});
export type WorkflowRequest = z.output<typeof workflowRequest>;

export const workflowsApi = {
  runWorkflow: route({
    method: "POST",
    path: "/api/v1/workflows",
    summary: "Start a workflow",
    access: "workflow.execute",
    body: workflowRequest,
    response: z.object({ id: z.string(), status: z.literal("running") }),
    status: 201,
  }),
  listWorkflows: route({
    method: "GET",
    path: "/api/v1/workflows",
    summary: "List workflow runs, newest first",
    access: "fleet.read",
    query: historyQuery,
    response: z.object({ workflows: z.array(workflowRun) }),
  }),
  getWorkflow: route({
    method: "GET",
    path: "/api/v1/workflows/{id}",
    summary: "Show a workflow run, with each step's results",
    access: "fleet.read",
    query: outputQuery,
    response: workflowDetail,
  }),
  watchWorkflow: route({
    method: "GET",
    path: "/api/v1/workflows/{id}/events",
    summary: "Follow a workflow run to its end, as server-sent events",
    access: "fleet.read",
    response: eventsOf(workflowEvent),
  }),
  abortWorkflow: route({
    method: "POST",
    path: "/api/v1/workflows/{id}/abort",
    summary: "Abort a workflow run, and end the commands of its present step",
    access: "workflow.execute",
    response: z.object({ status: z.literal("aborting"), id: z.string() }),
  }),
};
