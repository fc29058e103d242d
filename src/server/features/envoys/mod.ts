import { CONVERGENCE } from "../../../contract/envoys.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { envoysPages } from "./pages/mod.ts";
import { Registry } from "./registry.ts";
import { changingRoutes, readingRoutes } from "./routes.ts";
import { convergenceOf, type Moment } from "./status.ts";
import { FleetWatch } from "./watch.ts";

export type { Envoy } from "./envoy.ts";
export type { Registry } from "./registry.ts";
export {
  CLONE_SHOWN_MS,
  convergenceOf,
  isHeld,
  isReachable,
  type Moment,
  problemsOf,
  viewOf,
} from "./status.ts";
export { envoysMigrations } from "./store.ts";

interface Deps {
  db: Database;
  events: Events;
  settings: Pick<Settings, "checkin" | "tuning" | "smtp">;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}

const WATCH_MS = 2 * SECOND;

/** Who is in the fleet, and what operators have said about each. */
export function createEnvoys(deps: Deps): Feature & { envoys: Registry } {
  const { db, settings, metrics, clock, log } = deps;
  const envoys = new Registry(db, deps.events);
  const moment = (): Moment => ({ now: clock(), intervalMs: settings.checkin.interval });
  metrics.gauge("svc_envoys", "Envoys that are not revoked, by convergence", {
    label: "status",
    read(): Record<string, number> {
      const [counts, now] = [Object.fromEntries(CONVERGENCE.map((own) => [own, 0])), moment()];
      for (const envoy of envoys.active()) counts[convergenceOf(envoy, now)]!++;
      return counts;
    },
  });
  return {
    envoys,
    pages: envoysPages,
    routes: [...readingRoutes({ db, envoys, moment }), ...changingRoutes({ db, envoys, moment })],
    async run(signal): Promise<void> {
      const everyMs = settings.tuning.last_seen_flush;
      const { threshold } = settings.smtp.events["convergence.threshold"];
      const watch = new FleetWatch({ ...deps, envoys, moment, threshold });
      await Promise.all([
        repeat({ name: "saving check-in times", everyMs, log, signal }, () => envoys.flush()),
        repeat({ name: "watching the fleet", everyMs: WATCH_MS, log, signal }, () => watch.look()),
      ]);
      await envoys.flush();
    },
  };
}
