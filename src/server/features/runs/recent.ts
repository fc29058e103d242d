import { api } from "../../../contract/api.ts";
import type { RecentRun } from "../../../contract/overview.ts";
import type { ResourceResult } from "../../../contract/runs.ts";
import { timestamp } from "../../../lib/clock.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";
import type { RunStore } from "./store.ts";

export function recentRunsRoute(runs: RunStore, envoys: Registry): Handler {
  return handle(api.recentRuns, ({ query: { limit } }) => ({
    runs: runs.eventful(limit).map(({ envoyId, receivedAt, report }): RecentRun => {
      const { id, status, trigger, resources } = report;
      const names = (wanted: (resource: ResourceResult) => boolean): string[] =>
        resources.filter(wanted).map(({ configcrate, name }) => `${configcrate}/${name}`);
      return {
        id,
        status,
        trigger,
        hostname: envoys.require(envoyId).hostname,
        received_at: timestamp(receivedAt),
        changed: names(({ changed }) => changed),
        failed: names(({ action }) => action === "failed"),
      };
    }),
  }));
}
