import { api } from "../../../contract/api.ts";
import { type NotificationTarget, TEST_EVENT } from "../../../contract/notifications.ts";
import { type Clock, timestamp, timestampOrNull } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { clip, count, listSome } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { EVIDENCE, type Evidence } from "./evidence.ts";
import type { Lane } from "./lane.ts";
import * as store from "./store.ts";

interface Deps {
  db: Database;
  events: Events;
  lanes: Lane[];
  evidence: Evidence;
  consoleUrl: string;
  clock: Clock;
}

export function describeTargets({ db, lanes, clock }: Deps): NotificationTarget[] {
  const [pending, failed] = [store.countByTarget(db, "pending"), store.countByTarget(db, "failed")];
  return lanes.map(({ target: { name, type, address, events }, restUntil }) => {
    const { deliveredAt, error } = store.healthOf(db, name);
    return {
      name,
      type,
      address,
      events,
      pending: pending.get(name) ?? 0,
      failed: failed.get(name) ?? 0,
      last_delivered_at: timestampOrNull(deliveredAt),
      last_error: error,
      retry_at: restUntil > clock() ? timestamp(restUntil) : null,
    };
  });
}

export function notificationRoutes(deps: Deps): Handler[] {
  const { db, events, lanes, evidence, consoleUrl, clock } = deps;
  const names = lanes.map(({ target }) => target.name);
  const require = (name: string): Lane => {
    const lane = lanes[names.indexOf(name)];
    if (lane) return lane;
    const shown = clip(name, 64);
    throw new MusterError("notFound", `there is no target "${shown}"${didYouMean(shown, names)}`, {
      hint: names.length > 0
        ? `The server has ${names.join(", ")}.`
        : "Set smtp.host or integrations in server.yaml.",
    });
  };

  return [
    handle(api.listNotificationTargets, () => ({ targets: describeTargets(deps) })),
    handle(api.testNotificationTarget, async ({ params: { name }, caller }) => {
      const lane = require(name);
      db.write((tx) => tx.audit(caller, "notification.test", name, { target: name }));
      const error = await lane.test({
        id: crypto.randomUUID(),
        type: TEST_EVENT,
        state: "occurred",
        severity: "info",
        time: timestamp(clock()),
        summary: `A test of the target ${name}`,
        url: `${consoleUrl}/notifications`,
        details: { sent_by: caller.name },
      });
      return { name, delivered: !error, error };
    }),
    handle(api.sendEvidence, async ({ caller }) => {
      const targets = lanes.map(({ target }) => target)
        .filter(({ events, channel }) => events.includes(EVIDENCE) && !channel.hostsOnly)
        .map(({ name }) => name);
      if (targets.length === 0) {
        throw new MusterError("conflict", `no target takes ${EVIDENCE}`, {
          hint: "Set smtp.host and smtp.evidence.recipients in server.yaml.",
        });
      }
      const frameworks = await evidence.send((tx) =>
        tx.audit(caller, "notification.evidence", `to ${listSome(targets)}`, { targets })
      );
      return { targets, frameworks };
    }),
    handle(api.listDeliveries, ({ query }) => ({ deliveries: store.listDeliveries(db, query) })),
    handle(api.retryDeliveries, ({ body, caller }) => {
      const chosen = body.target === undefined ? lanes : [require(body.target)];
      const failed = { ids: body.ids, targets: chosen.map(({ target }) => target.name) };
      return db.write((tx) => {
        const before = store.countByTarget(tx, "failed");
        const amount = store.requeue(tx, failed, clock());
        if (amount === 0) return { count: 0 };
        const after = store.countByTarget(tx, "failed");
        tx.audit(caller, "notification.retry", count(amount, "delivery", "deliveries"), body);
        for (const lane of chosen) {
          const { name } = lane.target;
          if (before.get(name) !== after.get(name)) tx.afterCommit(() => lane.wake());
        }
        return { count: amount };
      });
    }),
    handle(api.discardDeliveries, ({ body, caller }) =>
      db.write((tx) => {
        // These may be of a target that has left the settings.
        const targets = body.target ? [body.target] : [...store.countByTarget(tx, "failed").keys()];
        const amount = store.discard(tx, { ids: body.ids, targets });
        if (amount > 0) {
          tx.audit(caller, "notification.discard", count(amount, "delivery", "deliveries"), body);
        }
        return { count: amount };
      })),
    handle(api.listConditions, ({ query }) => {
      const { total, conditions } = events.standing(query.limit);
      return {
        total,
        conditions: conditions.map(({ type, summary, since, envoy }) => (
          { type, summary: clip(summary, 300), since: timestamp(since), envoy }
        )),
      };
    }),
  ];
}
