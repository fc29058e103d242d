import { resolve } from "node:path";
import { SECOND } from "../../../lib/duration.ts";
import { untilAborted } from "../../../lib/shutdown.ts";
import type { Tx } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import { keepPruned } from "../../platform/retention.ts";
import { scrierCheck } from "./check.ts";
import type { Deps } from "./deps.ts";
import { osUserRoutes } from "./owners.ts";
import { scrierPages } from "./pages/mod.tsx";
import { Recordings } from "./recordings.ts";
import { recordingRoutes, sessionRoutes } from "./routes.ts";
import { Sessions } from "./sessions.ts";
import { deleteSession, sessionsEndedBefore } from "./store.ts";

export { scrierMigrations } from "./store.ts";

/** A shell or a desktop on any host, through its envoy's own connection. */
export function createScrier(deps: Deps): Feature {
  const { root, settings: { scrier }, metrics, clock, log } = deps;
  const folder = resolve(root, scrier.recordings_dir);
  const recordings = new Recordings(folder, scrier.max_recording_bytes, clock);
  const sessions = new Sessions({ ...deps, recordings });
  metrics.gauge("svc_scrier_sessions_active", "Remote sessions that are open", {
    read: () => sessions.count,
  });

  const prune = (tx: Tx, before: number): number => {
    const ids = sessionsEndedBefore(tx, before);
    for (const id of ids) {
      recordings.remove(id);
      deleteSession(tx, id);
    }
    return ids.length;
  };

  return {
    routes: [
      ...sessionRoutes(deps, sessions),
      ...recordingRoutes(deps, recordings),
      ...osUserRoutes(deps),
    ],
    pages: scrierPages(scrier),
    checks: [scrierCheck(deps, sessions)],
    keeps: [{ path: scrier.recordings_dir, setting: "scrier.recordings_dir" }],
    // It needs no `takeOver`: no session outlives its process, so every start ends the open ones.
    async run(signal): Promise<void> {
      const reviewing = { name: "reviewing remote sessions", everyMs: SECOND, log, signal };
      await Promise.all([
        sessions.endInterrupted()
          .catch((error) => log.error("could not end interrupted remote sessions", { error })),
        scrier.enabled ? repeat(reviewing, () => sessions.review()) : untilAborted(signal),
        keepPruned(deps, { what: "remote sessions", retention: scrier.retention, prune, signal }),
      ]);
      await sessions.closeAll();
    },
  };
}
