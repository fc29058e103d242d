import { api } from "../../../contract/api.ts";
import type { FrameworkSummary } from "../../../contract/compliance.ts";
import type { Log } from "../../../lib/log.ts";
import { type Finding, pass, warn } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import { type Feature, snapshotDaily } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { paperPdf } from "../../platform/paper/pdf.ts";
import { keepPruned } from "../../platform/retention.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { takeSample } from "../overview/mod.ts";
import type { Runs } from "../runs/mod.ts";
import { Assessor, type AssessorDeps, summaryOf, WHOLE } from "./assessor.ts";
import { BUNDLE_KEY } from "./bundle/signing_key.ts";
import { announceDrift } from "./drift.ts";
import { GrcPusher } from "./grc.ts";
import { History } from "./history.ts";
import { compliancePages } from "./pages/mod.ts";
import { reportPaper } from "./report_paper.ts";
import { reportRoutes, standingRoutes } from "./routes.ts";
import { pruneDays } from "./store.ts";

export { complianceMigrations } from "./store.ts";

interface Deps extends AssessorDeps {
  root: string;
  db: Database;
  events: Events;
  onRun: Runs["onRun"];
  settings: Pick<Settings, "branding" | "checkin" | "compliance" | "database" | "export" | "grc">;
  log: Log;
}

export interface Compliance extends Feature {
  /** How each selected framework stands now. */
  summaries(): Promise<FrameworkSummary[]>;
  /** A selected framework's report. It names the linked documents. */
  reportPdf(slug: string): Promise<Uint8Array>;
}

/** Controls and their evidence: reports, bundles, daily history, OSCAL and GRC platforms. */
export function createCompliance(deps: Deps): Compliance {
  const { envoys, events, stated, settings, clock, log } = deps;
  const assessor = new Assessor(deps);
  const summaries = async (): Promise<FrameworkSummary[]> =>
    (await assessor.assess(assessor.selected, WHOLE)).map(({ report }) => summaryOf(report));
  const history = new History({
    ...deps,
    summaries,
    sample: () =>
      takeSample(envoys.active(), { now: clock(), intervalMs: settings.checkin.interval }),
  });
  const grc = new GrcPusher({ ...deps, assessor });
  const parts = { ...deps, assessor, history };
  deps.onRun((tx, envoy, report) =>
    announceDrift(tx, events, { envoy, report, tags: stated().tags })
  );

  const examine = (): Finding => {
    const [unknown] = assessor.unknownStandards;
    if (unknown) {
      return warn(
        `compliance.standards names "${unknown}", and there is no such framework`,
        "Correct the name, or publish the framework.",
      );
    }
    const failing = grc.list().find(({ error }) => error);
    return failing
      ? warn(`the last push to ${failing.name} failed`, '"muster compliance grc" shows why.')
      : pass("every selected framework exists, and no push is failing");
  };

  return {
    summaries,
    async reportPdf(slug): Promise<Uint8Array> {
      const { report } = await assessor.assessOne(slug, WHOLE);
      const paper = reportPaper(report, [["Organisation", settings.branding.org_name ?? ""]]);
      return await paperPdf(paper, new Date(clock()));
    },
    pages: compliancePages,
    keeps: [{ path: BUNDLE_KEY }],
    checks: [{ name: "compliance", scope: "server", run: examine }],
    routes: [
      ...standingRoutes(parts),
      ...reportRoutes(parts),
      handle(api.listGrcPushes, () => ({ integrations: grc.list() })),
      handle(api.pushGrc, async ({ caller }) => {
        await grc.pushAll(caller);
        return { integrations: grc.list() };
      }),
    ],
    async run(signal): Promise<void> {
      await Promise.all([
        snapshotDaily({ name: "recording compliance", log, signal }, () => history.record()),
        keepPruned(deps, { what: "daily snapshots", prune: pruneDays, signal }),
        grc.run(signal),
      ]);
    },
  };
}
