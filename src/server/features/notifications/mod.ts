import { HOUR, MINUTE } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Registry } from "../envoys/mod.ts";
import { judgeTargets } from "./check.ts";
import { Evidence, type EvidenceDeps } from "./evidence.ts";
import { describeHost } from "./host_facts.ts";
import { Lane } from "./lane.ts";
import { notificationOf } from "./notification.ts";
import { notificationsPages } from "./pages/mod.tsx";
import { describeTargets, notificationRoutes } from "./routes.ts";
import { countByTarget, giveUp, pruneDeliveries } from "./store.ts";
import { targetsOf } from "./targets.ts";

export { notificationsMigrations } from "./store.ts";

interface Deps extends EvidenceDeps {
  root: string;
  envoys: Registry;
  apiUrl: string;
  settings: Pick<Settings, "smtp" | "integrations" | "notifications" | "database" | "checkin">;
  metrics: Metrics;
  log: Log;
}

/** Telling people and other systems of events. Make it before anything that raises one. */
export function createNotifications(deps: Deps): Feature {
  const { db, events, settings, metrics, clock, log, apiUrl: consoleUrl } = deps;
  const evidence = new Evidence(deps);
  const lanes = targetsOf({
    ...deps,
    describeHost: (id) => describeHost(deps, id),
    attach: (events) => evidence.attachmentsOf(events),
  }).map((target) => new Lane(target, { db, limits: settings.notifications, clock, log }));

  events.subscribe((tx, happening) => {
    const wanting = lanes.filter(({ target }) =>
      target.events.includes(happening.type) && (happening.envoy || !target.channel.hostsOnly)
    );
    if (wanting.length === 0) return;
    const event = notificationOf(happening, consoleUrl);
    for (const lane of wanting) lane.add(tx, event);
  });
  for (const name of countByTarget(db, "pending").keys()) {
    if (lanes.some(({ target }) => target.name === name)) continue;
    const error = "this target is no longer in the settings";
    db.write((tx) => giveUp(tx, name, { dueBy: Number.MAX_SAFE_INTEGER, error }));
  }
  for (const state of ["pending", "failed"] as const) {
    metrics.gauge(`svc_notifications_${state}`, `Deliveries that are ${state}, by target`, {
      label: "target",
      read(): Record<string, number> {
        const counts = countByTarget(db, state);
        return Object.fromEntries(
          lanes.map(({ target: { name } }) => [name, counts.get(name) ?? 0]),
        );
      },
    });
  }

  const parts = { db, events, lanes, evidence, consoleUrl, clock };
  return {
    routes: notificationRoutes(parts),
    checks: [{
      name: "integrations",
      scope: "server",
      run: () => judgeTargets(describeTargets(parts)),
    }],
    pages: notificationsPages,
    // A standby's last minutes are worth a repeat. What a backup had waiting is no news.
    takeOver(tx, error): void {
      for (const name of countByTarget(tx, "pending").keys()) {
        giveUp(tx, name, { dueBy: clock() - HOUR, error });
      }
    },
    async run(signal): Promise<void> {
      await Promise.all([
        ...lanes.map((lane) => lane.run(signal)),
        repeat(
          { name: "sending evidence", everyMs: MINUTE, log, signal },
          () => evidence.sendIfDue(),
        ),
        keepPruned(deps, { what: "deliveries", prune: pruneDeliveries, signal }),
      ]);
    },
  };
}
