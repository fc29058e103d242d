import type { Counts, ListedEnvoy, ListedRun } from "../../../../contract/spanner.ts";
import type { Counters, FleetSnapshot } from "../../../../contract/spanner_exchange.ts";
import { type Clock, timestamp, timestampOrNull } from "../../../../lib/clock.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import { convergenceOf, type Envoy, type Moment, type Registry } from "../../envoys/mod.ts";
import type { RunStore } from "../../runs/mod.ts";
import type { MoveBook } from "../moves/book.ts";
import type { Membership } from "../roster/membership.ts";

export interface CensusDeps {
  envoys: Registry;
  runs: RunStore;
  book: MoveBook;
  settings: Pick<Settings, "checkin">;
  configVersion(): number;
  stacks(): Counters["stacks"];
  membership: Membership;
  clock: Clock;
}

export const NO_COUNTS: Readonly<Counts> = {
  envoy_count: 0,
  converged: 0,
  relapsed: 0,
  diverged: 0,
  degraded: 0,
  failed: 0,
  offline: 0,
  no_data: 0,
};

const RUNS_LISTED = 100;

/** What this bolt tells the others of its own envoys. */
export class Census {
  constructor(private readonly deps: CensusDeps) {}

  counters(): Counters {
    const { envoys, configVersion, stacks, membership } = this.deps;
    const [counts, moment] = [{ ...NO_COUNTS }, this.#moment()];
    for (const envoy of envoys.active()) {
      counts.envoy_count++;
      counts[countOf(envoy, moment)]++;
    }
    const roster = membership.roster.digest.slice(0, 16);
    return { ...counts, config_version: configVersion(), roster, stacks: stacks() };
  }

  envoys(): FleetSnapshot["envoys"] {
    const { envoys, book } = this.deps;
    const moment = this.#moment();
    const listed = (envoy: Envoy): ListedEnvoy => ({
      id: envoy.id,
      hostname: envoy.hostname,
      ipAddress: envoy.ip,
      lastSeen: timestampOrNull(envoy.lastSeen),
      agentVersion: envoy.agentVersion,
      connected: envoy.connected,
      status: convergenceOf(envoy, moment),
      drift: envoy.lastRun?.drift ?? "none",
      tags: envoy.tags,
      move_serial: book.of(envoy.id)?.serial ?? 0,
    });
    return [
      ...envoys.active().map(listed),
      ...book.leaving().map(({ envoyId, to }) => (
        { ...listed(envoys.require(envoyId)), moving_to: to }
      )),
    ];
  }

  runs(): ListedRun[] {
    const { envoys, runs } = this.deps;
    return runs.latest(RUNS_LISTED).map(({ envoyId, receivedAt, report }) => ({
      id: report.id,
      status: report.status,
      trigger: report.trigger,
      envoy_id: envoyId,
      hostname: envoys.require(envoyId).hostname,
      received_at: timestamp(receivedAt),
      changed: report.resources.filter(({ changed }) => changed).length,
      failed: report.resources.filter(({ action }) => action === "failed").length,
    }));
  }

  #moment(): Moment {
    return { now: this.deps.clock(), intervalMs: this.deps.settings.checkin.interval };
  }
}

function countOf(envoy: Envoy, moment: Moment): keyof Counts {
  const [status, drift] = [convergenceOf(envoy, moment), envoy.lastRun?.drift];
  if (status === "converged" && (drift === "relapsed" || drift === "diverged")) return drift;
  return status === "no data" ? "no_data" : status;
}
