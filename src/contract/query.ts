import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { notice } from "./stream_kinds.ts";
import { traitPath } from "./traits.ts";

const queryRequest = z.strictObject({
  traitPath,
  target: z.string(),
  timeout: z.int().min(1).max(240).default(10).describe("In seconds"),
});
export type QueryRequest = z.output<typeof queryRequest>;

const finding = z.object({
  value: z.unknown().describe("null when it was not found"),
  found: z.boolean(),
  error: z.string().max(500).optional()
    .describe("Why the trait's group could not be collected. A value is then the last one known."),
});
export type Finding = z.output<typeof finding>;

const host = z.object({ hostname: z.string() });

const queryAnswer = z.object({
  responded: z.array(host.extend(finding.shape)),
  timedOut: z.array(host),
  offline: z.array(host.extend({ ...finding.shape, collectedAt: time.nullable() }))
    .describe("Those that are not connected, with what they last reported"),
  counts: z.object({ responded: z.int(), timedOut: z.int(), offline: z.int() }),
});
export type QueryAnswer = z.output<typeof queryAnswer>;

export const queryApi = {
  liveQuery: route({
    method: "POST",
    path: "/api/v1/query",
    summary: "Have envoys collect one trait afresh",
    access: "query.execute",
    body: queryRequest,
    response: queryAnswer,
  }),
};

const id = z.string().max(64);
export const queryNotice = notice("query", z.object({ id, path: z.string() }));
export const queryAnswerNotice = notice("query.answer", finding.extend({ id }));
