/** A task run's results in portions that suit a page, however much its hosts printed. */
import { z } from "zod/v4";
import { pageLimit, pageOffset } from "./fields.ts";
import { route } from "./route.ts";
import { TARGET_STATUSES, tasksApi, taskTarget } from "./tasks.ts";

const resultGroup = taskTarget
  .pick({ status: true, reason: true, exitCode: true, stdout: true, stderr: true }).extend({
    hostnames: z.array(z.string()),
    abridged: z.boolean().describe("Whether the middle of an output is left out"),
    longestMs: z.int(),
  });
export type ResultGroup = z.output<typeof resultGroup>;

export const taskResultsApi = {
  groupTaskResults: route({
    method: "GET",
    path: "/api/v1/task/{id}/groups",
    summary: "Show a task run's targets grouped by identical results, the failures first",
    access: "fleet.read",
    query: z.object({
      status: z.enum(TARGET_STATUSES).optional(),
      limit: pageLimit(20, 100),
      offset: pageOffset,
    }),
    response: z.object({
      task: tasksApi.getTask.response.shape.task,
      groups: z.array(resultGroup),
      total: z.int(),
    }),
  }),
  getTaskTarget: route({
    method: "GET",
    path: "/api/v1/task/{id}/targets/{hostname}",
    summary: "Show one target of a task run, with all of its output",
    access: "fleet.read",
    response: taskTarget,
  }),
};
