import type { RunReport } from "../../../contract/runs.ts";
import { MOST_SCANNED, type NumberedRun, type RunStore } from "./store.ts";

/** Keeps the last `capacity` runs of each envoy, until the server stops. */
export function memoryRuns(capacity: number): RunStore {
  // As text, which takes a fraction of the memory that the objects do.
  const byEnvoy = new Map<string, string[]>();
  const latest: (Omit<NumberedRun, "report"> & { json: string; eventful: boolean })[] = [];
  return {
    add(tx, { report, ...about }): void {
      tx.afterCommit(() => {
        const json = JSON.stringify(report);
        byEnvoy.set(about.envoyId, [json, ...byEnvoy.get(about.envoyId) ?? []].slice(0, capacity));
        const eventful = report.status !== "converged" || report.resources.some((r) => r.changed);
        // From the time, so that the numbers still rise after a restart.
        const seq = Math.max((latest.at(-1)?.seq ?? 0) + 1, about.receivedAt * 1000);
        if (latest.push({ ...about, seq, json, eventful }) > MOST_SCANNED) latest.shift();
      });
    },
    of: (envoyId, limit) =>
      (byEnvoy.get(envoyId) ?? []).slice(0, limit).map((json): RunReport => JSON.parse(json)),
    arrived: ({ since, fromSeq, envoyIds }) =>
      latest.filter(({ seq, receivedAt, envoyId }) =>
        seq >= fromSeq && receivedAt >= since && (envoyIds?.includes(envoyId) ?? true)
      ).values().map(({ json, ...about }) => ({ ...about, report: JSON.parse(json) })),
    latest: (limit) =>
      latest.slice(-limit).reverse()
        .map(({ envoyId, receivedAt, json }) => ({
          envoyId,
          receivedAt,
          report: JSON.parse(json),
        })),
    eventful: (limit) =>
      latest.filter(({ eventful }) => eventful).slice(-limit).reverse()
        .map(({ envoyId, receivedAt, json }) => ({
          envoyId,
          receivedAt,
          report: JSON.parse(json),
        })),
  };
}
