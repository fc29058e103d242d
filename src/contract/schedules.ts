import { z } from "zod/v4";
import { pageLimit, time } from "./fields.ts";
import { route } from "./route.ts";

const kind = z.enum(["task", "workflow"]);

const firing = z.object({
  kind,
  name: z.string(),
  dueAt: time,
  outcome: z.enum(["started", "missed", "overlapped", "refused"]),
  reason: z.string(),
  runId: z.string().nullable().describe("The run that it started, or that was still going"),
});
export type Firing = z.output<typeof firing>;

const schedule = z.object({
  kind,
  name: z.string(),
  cron: z.string(),
  timezone: z.string(),
  nextAt: time.nullable(),
  last: firing.nullable(),
});
export type ScheduleView = z.output<typeof schedule>;

export const schedulesApi = {
  listSchedules: route({
    method: "GET",
    path: "/api/v1/schedules",
    summary: "List the tasks and workflows that have a schedule",
    access: "fleet.read",
    response: z.object({ schedules: z.array(schedule) }),
  }),
  listFirings: route({
    method: "GET",
    path: "/api/v1/schedules/firings",
    summary: "List what schedules have started or skipped, newest first",
    access: "fleet.read",
    query: z.object({ name: z.string().optional(), limit: pageLimit(20, 200) }),
    response: z.object({ firings: z.array(firing) }),
  }),
};
