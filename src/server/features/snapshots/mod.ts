import { api } from "../../../contract/api.ts";
import { restoreQuestion, snapshotsQuestion } from "../../../contract/file_snapshots.ts";
import { SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Questions } from "../link/mod.ts";
import { snapshotsPages } from "./pages/mod.tsx";

interface Deps {
  db: Database;
  envoys: Registry;
  questions: Questions;
}

const ANSWER_MS = 30 * SECOND;

/** Listing and restoring what files were before Muster changed them. The envoys keep them. */
export function createSnapshots({ db, envoys, questions }: Deps): Feature {
  return {
    pages: snapshotsPages,
    routes: [
      handle(
        api.listSnapshots,
        ({ params, query }) =>
          questions.pose(snapshotsQuestion, query, ANSWER_MS)(envoys.requireActive(params.id)),
      ),
      handle(api.restoreSnapshot, async ({ params, caller }) => {
        const envoy = envoys.requireActive(params.id);
        const id = clip(params.snapshot, 64);
        const audit = (type: string, summary: string): void =>
          db.write((tx) => {
            const payload = { envoy_id: envoy.id, snapshot: id };
            tx.audit(caller, type, `${envoy.hostname}: ${summary}`, payload);
          });
        // Before it is sent, since the host may act although its answer is lost.
        audit("snapshot.restore", `snapshot ${id}`);
        try {
          const outcome = await questions.pose(restoreQuestion, { id }, ANSWER_MS)(envoy);
          audit("snapshot.restored", `${outcome.snapshot.path} as of ${outcome.snapshot.taken_at}`);
          return outcome;
        } catch (error) {
          audit("snapshot.restore_failed", clip(describeError(error), 500));
          throw error;
        }
      }),
    ],
  };
}
