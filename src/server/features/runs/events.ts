import type { ResourceResult, RunReport } from "../../../contract/runs.ts";
import { count, listSome } from "../../../lib/text.ts";
import { resourceId } from "../../../policy/policy.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import type { Envoy } from "../envoys/mod.ts";

/** Raises what a stored run means. No diff or output is passed on. */
export function announceRun(
  tx: Tx,
  events: Events,
  { envoy, report }: { envoy: Envoy; report: RunReport },
): void {
  const { id: key, hostname } = envoy;
  const named = (wanted: (result: ResourceResult) => unknown): string[] =>
    report.resources.filter(wanted).map(({ configcrate, name }) => resourceId(configcrate, name));
  const run = { run_id: report.id, trigger: report.trigger };

  if (report.status === "converged") {
    const changed = named(({ changed }) => changed);
    const what = changed.length > 0 ? count(changed.length, "change") : "no change";
    events.clear(tx, { type: "run.failure", key, summary: `${hostname} converges again` });
    // A host that is corrected in every run would otherwise succeed aloud every minute.
    if (report.drift === "none" || report.drift === "changed") {
      const summary = `${hostname} converged, with ${what}`;
      events.emit(tx, { type: "run.success", envoy, summary, details: { ...run, changed } });
    }
  } else {
    const failed = named(({ action }) => action === "failed");
    const errors = report.resources.filter(({ action }) => action === "failed")
      .map(({ error = "" }, at) => `${failed[at]}: ${error}`);
    events.raise(tx, {
      type: "run.failure",
      key,
      envoy,
      summary: `${hostname} failed to apply ${listSome(failed, 3) || "its policy"}`,
      details: { ...run, status: report.status, errors },
    });
  }

  const type = "drift.detected";
  const [once, again] = [
    named(({ streak }) => streak === 1),
    named(({ streak = 0 }) => streak > 1),
  ];
  if (once.length > 0) {
    const summary = `${hostname} had drifted, and was corrected: ${listSome(once, 3)}`;
    events.emit(tx, { type, envoy, summary, details: { ...run, corrected: once } });
  }
  if (again.length > 0) {
    const summary = `${hostname} keeps drifting: ${listSome(again, 3)}`;
    events.raise(tx, { type, key, envoy, summary, details: { ...run, corrected: again } });
  } else events.clear(tx, { type, key, summary: `${hostname} has stopped drifting` });
}
