import type { ResourceResult, RunReport } from "../../../contract/runs.ts";
import { listSome } from "../../../lib/text.ts";
import type { TreeCompliance } from "../../../policy/compliance/load.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Events, Notice } from "../../platform/events.ts";
import type { Envoy } from "../envoys/mod.ts";
import { hasFailed } from "./crate_outcomes.ts";

const type = "convergence.drift";

/**
 * Tells of drift in configcrates that are evidence for controls. What the run corrected is told
 * once, and not again while it keeps recurring. What it could not correct stands until it does.
 */
export function announceDrift(
  tx: Tx,
  events: Events,
  { envoy, report, tags }: { envoy: Envoy; report: RunReport; tags: TreeCompliance["tags"] },
): void {
  const tagged = report.resources.filter(({ configcrate }) => tags.has(configcrate));
  const notice = (resources: ResourceResult[], corrected: boolean): Notice => {
    const configcrates = [...new Set(resources.map(({ configcrate }) => configcrate))];
    const controls = [
      ...new Set(
        configcrates.flatMap((name) =>
          tags.get(name)!.map(({ framework, control_id }) => `${framework} ${control_id}`)
        ),
      ),
    ];
    const what = corrected ? "corrected drift in" : "cannot converge";
    return {
      type,
      envoy,
      summary: `${envoy.hostname} ${what} ${listSome(configcrates, 3)}, which is evidence for ` +
        listSome(controls, 3),
      details: {
        outcome: corrected ? "corrected" : "failed",
        controls,
        resources: resources.map(({ configcrate, name }) => `${configcrate}/${name}`),
        run_id: report.id,
      },
    };
  };
  const [corrected, failed] = [
    tagged.filter(({ streak }) => streak === 1),
    tagged.filter(hasFailed),
  ];
  if (corrected.length > 0) events.emit(tx, notice(corrected, true));
  if (failed.length > 0) return events.raise(tx, { ...notice(failed, false), key: envoy.id });
  const summary = `${envoy.hostname} converges all that is evidence for controls`;
  events.clear(tx, { type, key: envoy.id, summary });
}
