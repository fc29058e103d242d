import { api } from "../../../contract/api.ts";
import type { RecentRun } from "../../../contract/overview.ts";
import type { ResourceResult, RunReport } from "../../../contract/runs.ts";
import { timestamp } from "../../../lib/clock.ts";
import type { Reader } from "../../platform/database/connection.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";

/** Runs that did nothing are passed over, but only so far back, so that the answer is quick. */
const MOST_SCANNED = 1000;

export function recentRunsRoute(db: Reader, envoys: Registry): Handler {
  return handle(api.recentRuns, ({ query: { limit } }) => ({
    runs: db.all<{ envoy_id: string; received_at: number; report: string }>(
      `SELECT envoy_id, received_at, report FROM runs
        WHERE seq > (SELECT max(seq) FROM runs) - ?
          AND (status != 'converged' OR instr(report, '"changed":true'))
        ORDER BY seq DESC LIMIT ?`,
      MOST_SCANNED,
      limit,
    ).map(({ envoy_id, received_at, report }): RecentRun => {
      const { id, status, trigger, resources }: RunReport = JSON.parse(report);
      const names = (wanted: (resource: ResourceResult) => boolean): string[] =>
        resources.filter(wanted).map(({ configcrate, name }) => `${configcrate}/${name}`);
      return {
        id,
        status,
        trigger,
        hostname: envoys.require(envoy_id).hostname,
        received_at: timestamp(received_at),
        changed: names(({ changed }) => changed),
        failed: names(({ action }) => action === "failed"),
      };
    }),
  }));
}
