import type { RunReport } from "../../../contract/runs.ts";
import { MOST_SCANNED, type RunStore, type StoredRun } from "./store.ts";

/** Keeps the last `capacity` runs of each envoy, until the server stops. */
export function memoryRuns(capacity: number): RunStore {
  // As text, which takes a fraction of the memory that the objects do.
  const byEnvoy = new Map<string, string[]>();
  const latest: (Omit<StoredRun, "report"> & { json: string; eventful: boolean })[] = [];
  return {
    add(tx, { report, ...about }): void {
      tx.afterCommit(() => {
        const json = JSON.stringify(report);
        byEnvoy.set(about.envoyId, [json, ...byEnvoy.get(about.envoyId) ?? []].slice(0, capacity));
        const eventful = report.status !== "converged" || report.resources.some((r) => r.changed);
        if (latest.push({ ...about, json, eventful }) > MOST_SCANNED) latest.shift();
      });
    },
    of: (envoyId, limit) =>
      (byEnvoy.get(envoyId) ?? []).slice(0, limit).map((json): RunReport => JSON.parse(json)),
    eventful: (limit) =>
      latest.filter(({ eventful }) => eventful).slice(-limit).reverse()
        .map(({ envoyId, receivedAt, json }) => ({
          envoyId,
          receivedAt,
          report: JSON.parse(json),
        })),
  };
}
