import process from "node:process";
import { api } from "../../../contract/api.ts";
import { sleep } from "../../../lib/timers.ts";
import { VERSION } from "../../../lib/version.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Metrics } from "../../platform/metrics.ts";

const SAMPLE_MS = 500;

/** The page of metrics, and those of the process itself. */
export function createMetrics({ db, metrics }: { db: Reader; metrics: Metrics }): Feature {
  metrics.gauge("svc_build_info", "The server's version", {
    label: "version",
    read: () => ({ [VERSION]: 1 }),
  });
  metrics.gauge("svc_database_size_bytes", "The size of the database, free pages included", {
    read: () =>
      db.get<{ n: number }>(
        "SELECT page_count * page_size AS n FROM pragma_page_count, pragma_page_size",
      )!.n,
  });
  metrics.total("process_cpu_seconds_total", "User and system processor time", {
    read: () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    },
  });
  metrics.gauge("process_resident_memory_bytes", "Resident memory", {
    read: () => Deno.memoryUsage().rss,
  });
  metrics.gauge("process_start_time_seconds", "When the server started", {
    read: () => Math.round(performance.timeOrigin / 1000),
  });
  const noteDelay = metrics.durations(
    "svc_event_loop_delay_seconds",
    "How late a timer fires, which is how long any work waits for the main thread",
  );

  return {
    routes: [
      handle(api.metrics, async () =>
        new Response(await metrics.page(), {
          headers: {
            "content-type": api.metrics.response.contentType,
            "cache-control": "no-store",
          },
        })),
    ],
    async run(signal): Promise<void> {
      while (!signal.aborted) {
        const due = performance.now() + SAMPLE_MS;
        await sleep(SAMPLE_MS, signal);
        noteDelay(Math.max(0, performance.now() - due));
      }
    },
  };
}
