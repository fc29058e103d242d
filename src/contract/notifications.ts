import { z } from "zod/v4";
import { EVENT_TYPES } from "./events.ts";
import { pageLimit, queryInteger, time } from "./fields.ts";
import { route } from "./route.ts";

/** The type of what `muster notify test` sends. Nothing subscribes to it. */
export const TEST_EVENT = "notify.test";

const envoy = z.object({ id: z.string(), hostname: z.string() }).optional();

/** An event as it leaves the server. It is also the body of a generic webhook. */
export const notification = z.object({
  id: z.string().describe("The same for every target, and in every attempt"),
  type: z.enum([...EVENT_TYPES, TEST_EVENT]),
  state: z.enum(["occurred", "raised", "cleared"]),
  severity: z.enum(["info", "warning", "error", "critical"]),
  time,
  summary: z.string(),
  url: z.string().describe("A page of the console"),
  envoy,
  condition: z.object({ id: z.string(), since: time }).optional()
    .describe("The same when it is raised and when it clears"),
  details: z.record(
    z.string(),
    z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
  ),
});
export type Notification = z.output<typeof notification>;

export const DELIVERY_STATES = ["pending", "delivered", "failed"] as const;

const delivery = z.object({
  id: z.int(),
  target: z.string(),
  state: z.enum(DELIVERY_STATES),
  attempts: z.int(),
  error: z.string().describe("Of the last attempt, or empty"),
  event: notification,
});
export type Delivery = z.output<typeof delivery>;

const target = z.object({
  name: z.string(),
  type: z.string(),
  address: z.string().describe("Without its path, which may be a secret"),
  events: z.array(z.enum(EVENT_TYPES)),
  pending: z.int(),
  failed: z.int(),
  last_delivered_at: time.nullable(),
  last_error: z.string().describe("Empty if the last attempt succeeded"),
  retry_at: time.nullable().describe("While it is being left alone after a failure"),
});
export type NotificationTarget = z.output<typeof target>;

const chosen = z.strictObject({
  ids: z.array(z.int()).min(1).max(1000).optional(),
  target: z.string().max(64).optional(),
}).describe("With neither, every failed delivery");

export const notificationsApi = {
  listNotificationTargets: route({
    method: "GET",
    path: "/api/v1/notifications/targets",
    summary: "List where notifications go, and how each target is doing",
    access: "admin",
    response: z.object({ targets: z.array(target) }),
  }),
  testNotificationTarget: route({
    method: "POST",
    path: "/api/v1/notifications/targets/{name}/test",
    summary: "Send a target a test now, and tell how that went",
    access: "admin",
    response: z.object({ name: z.string(), delivered: z.boolean(), error: z.string() }),
  }),
  sendEvidence: route({
    method: "POST",
    path: "/api/v1/notifications/evidence",
    summary: "Queue the compliance evidence now, apart from its schedule",
    access: "admin",
    response: z.object({ targets: z.array(z.string()), frameworks: z.int() }),
  }),
  listDeliveries: route({
    method: "GET",
    path: "/api/v1/notifications/deliveries",
    summary: "List the deliveries of events to targets, newest first",
    access: "admin",
    query: z.object({
      state: z.enum(DELIVERY_STATES).optional(),
      target: z.string().max(64).optional(),
      before: queryInteger.optional().describe("Only those with a lower id, for paging"),
      limit: pageLimit(50, 500),
    }),
    response: z.object({ deliveries: z.array(delivery) }),
  }),
  retryDeliveries: route({
    method: "POST",
    path: "/api/v1/notifications/deliveries/retry",
    summary: "Queue failed deliveries again",
    access: "admin",
    body: chosen,
    response: z.object({ count: z.int() }),
  }),
  discardDeliveries: route({
    method: "POST",
    path: "/api/v1/notifications/deliveries/discard",
    summary: "Forget failed deliveries",
    access: "admin",
    body: chosen,
    response: z.object({ count: z.int() }),
  }),
  listConditions: route({
    method: "GET",
    path: "/api/v1/notifications/conditions",
    summary: "List the conditions that were raised and have not cleared, newest first",
    access: "admin",
    query: z.object({ limit: pageLimit(50, 500) }),
    response: z.object({
      total: z.int(),
      conditions: z.array(
        z.object({ type: z.enum(EVENT_TYPES), summary: z.string(), since: time, envoy }),
      ),
    }),
  }),
};
