import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import { DAY, MINUTE, parseDuration, SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { sleep } from "../../../lib/timers.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Moment, Registry } from "../envoys/mod.ts";
import type { Targets } from "../targets/mod.ts";
import { summarise, takeSample } from "./census.ts";
import { overviewPages } from "./pages/mod.ts";
import { searchRoute } from "./search.ts";
import { firstSampleSince, insertSample, pruneSamples, worstSamples } from "./store.ts";

export { takeSample } from "./census.ts";
export { overviewMigrations } from "./store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  targets: Targets;
  settings: Pick<Settings, "checkin">;
  clock: Clock;
  log: Log;
}

const KEPT_MS = 30 * DAY;
const MOST_STEPS = 120;

/** The fleet as a whole: its counts now and over time, and finding envoys in it. */
export function createOverview({ db, envoys, targets, settings, clock, log }: Deps): Feature {
  const moment = (): Moment => ({ now: clock(), intervalMs: settings.checkin.interval });
  return {
    routes: [
      handle(api.fleetSummary, () => summarise(envoys, moment())),
      handle(api.fleetHistory, ({ query }) => {
        const now = clock();
        const since = firstSampleSince(db, now - parseDuration(query.period)!) ?? now;
        const stepMs = Math.max(1, Math.ceil((now - since) / MOST_STEPS / MINUTE)) * MINUTE;
        const samples = [...worstSamples(db, since, stepMs), takeSample(envoys.active(), moment())];
        return { step_seconds: stepMs / SECOND, samples };
      }),
      handle(api.matchTarget, async ({ query }) => (
        { hostnames: (await targets.require(query.target)).map(({ hostname }) => hostname) }
      )),
      searchRoute(db, envoys, moment),
    ],
    pages: overviewPages,
    async run(signal): Promise<void> {
      // Just after a start, envoys that have yet to reconnect would be recorded as an outage.
      await sleep(MINUTE, signal);
      await repeat(
        { name: "sampling the fleet", everyMs: MINUTE, log, signal },
        () =>
          db.write((tx) => {
            const sample = takeSample(envoys.active(), moment());
            if (sample.total > 0) insertSample(tx, sample);
            pruneSamples(tx, clock() - KEPT_MS);
          }, { minor: true }),
      );
    },
  };
}
