import type { SiemEvent } from "../../../contract/exports.ts";
import { timestamp } from "../../../lib/clock.ts";
import { slicer } from "../../../lib/timers.ts";
import type { Registry } from "../envoys/mod.ts";
import type { NumberedRun, RunStore } from "../runs/mod.ts";

interface Filter {
  since: number;
  hostname: string | undefined;
  /** A cursor. */
  after: string | undefined;
  limit: number;
}

/** One event for each resource of each stored run, in the order that the runs arrived. */
export async function siemEvents(
  { runs, envoys }: { runs: RunStore; envoys: Registry },
  { since, hostname, after = "0-0", limit }: Filter,
): Promise<SiemEvent[]> {
  const [lastRun = 0, lastIndex = 0] = after.split("-").map(Number);
  // A host that enrolled again has several envoys.
  const envoyIds = hostname === undefined
    ? undefined
    : envoys.all().filter((own) => own.hostname === hostname.toLowerCase()).map(({ id }) => id);
  const [pause, events] = [slicer(), [] as SiemEvent[]];
  for (const run of runs.arrived({ since, fromSeq: lastRun, envoyIds })) {
    for (const [index, event] of eventsOf(run, envoys.require(run.envoyId).hostname).entries()) {
      if (run.seq === lastRun && index <= lastIndex || Date.parse(event.timestamp) < since) {
        continue;
      }
      if (events.push(event) === limit) return events;
    }
    await pause();
  }
  return events;
}

function eventsOf({ seq, envoyId, report }: NumberedRun, hostname: string): SiemEvent[] {
  const finished = Date.parse(report.finished_at);
  let at = Date.parse(report.started_at);
  return report.resources.map((own, index) => ({
    timestamp: timestamp(Math.min(at += Math.max(0, own.duration_ms), finished)),
    hostname,
    envoy_id: envoyId,
    run_id: report.id,
    configcrate_name: own.configcrate,
    resource_name: own.name,
    resource_type: own.type,
    // A skipped resource is not in its declared state either.
    action: own.action === "skipped" ? "failed" : own.action,
    changed: own.changed,
    error: own.action === "skipped" ? `skipped: ${own.summary ?? ""}` : own.error || undefined,
    duration_ms: Math.round(own.duration_ms),
    run_status: report.status,
    source: "muster",
    cursor: `${seq}-${index}`,
  }));
}
