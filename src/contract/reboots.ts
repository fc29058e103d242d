/** Hosts take turns to reboot, and the server says whose turn it is. */
import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";
import { notice } from "./stream_kinds.ts";

export const rebootWish = z.object({
  id: z.string().max(64),
  group: z.string().max(100),
  at_once: z.int().min(1).describe("How many of the group may be away together"),
  reason: z.string().max(1000),
  phase: z.enum(["waiting", "rebooting", "returned"]),
  problem: z.string().max(1000).describe("Why it has not given up its turn, if that is known"),
});
export type RebootWish = z.output<typeof rebootWish>;

/** Sent on connecting, and on every change. `null` gives up a turn, or a place in the queue. */
export const rebootWishNotice = notice("reboot.wish", z.object({ wish: rebootWish.nullable() }));

/** The wish with this id has its turn, or an operator has ended it. */
export const rebootVerdictNotice = notice(
  "reboot.verdict",
  z.object({ id: z.string(), verdict: z.enum(["granted", "released"]) }),
);

const reboot = rebootWish.omit({ id: true }).extend({
  envoy_id: z.string(),
  hostname: z.string(),
  asked_at: time,
  granted_at: time.nullable().describe("Since when it has had a turn"),
});
export type Reboot = z.output<typeof reboot>;

export const rebootsApi = {
  listReboots: route({
    method: "GET",
    path: "/api/v1/reboots",
    summary: "List the hosts that have a turn to reboot, and those that wait for one",
    access: "fleet.read",
    response: z.object({ reboots: z.array(reboot) }),
  }),
  releaseReboot: route({
    method: "POST",
    path: "/api/v1/reboots/{id}/release",
    summary: "End a host's turn to reboot, or its wait, so that the next host may go",
    access: "fleet.write",
    response: reboot,
  }),
};
