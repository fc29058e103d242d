import { api } from "../../../contract/api.ts";
import { roleMeets } from "../../../contract/permissions.ts";
import { type Clock, dateOf } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { requireControl } from "../../../policy/compliance/catalog.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { download } from "../../platform/http/download.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { paperHtml } from "../../platform/paper/html.tsx";
import { paperPdf } from "../../platform/paper/pdf.ts";
import { requireExport } from "../../platform/settings/compliance.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Documents } from "../documents/mod.ts";
import { type Assessor, type Readership, summaryOf, WHOLE } from "./assessor.ts";
import { auditBundle } from "./bundle/bundle.ts";
import { bundleSigner } from "./bundle/signing_key.ts";
import type { History } from "./history.ts";
import { assessmentResults } from "./oscal.ts";
import { reportPaper } from "./report_paper.ts";

interface Deps {
  root: string;
  db: Database;
  assessor: Assessor;
  history: History;
  documents: Pick<Documents, "open">;
  settings: Pick<Settings, "branding" | "export">;
  clock: Clock;
  log: Log;
}

function readershipOf({ role }: Caller): Readership {
  return { seesDocuments: roleMeets(role!, "compliance.read") };
}

/** How the fleet stands. */
export function standingRoutes({ assessor, history }: Deps): Handler[] {
  return [
    handle(api.listFrameworks, async ({ caller }) => {
      const all = await assessor.assess(assessor.selected, readershipOf(caller));
      const unknown = assessor.unknownStandards
        .map((slug) => `compliance.standards names "${slug}", and there is no such framework`);
      return {
        frameworks: all.map(({ report }) => summaryOf(report)),
        warnings: [...unknown, ...all.flatMap(({ report }) => report.warnings)],
      };
    }),
    handle(
      api.getFramework,
      async ({ params, caller }) =>
        (await assessor.assessOne(params.slug, readershipOf(caller))).report,
    ),
    handle(api.getControl, async ({ params, query: { offset, limit }, caller }) => {
      const { id } = requireControl(assessor.require(params.slug), params.controlID, "notFound");
      const { report, hostsOf } = await assessor.assessOne(params.slug, readershipOf(caller));
      const { slug, title, warnings } = report;
      const control = report.controls.find((own) => own.id === id)!;
      const hosts = hostsOf(control).slice(offset, offset + limit);
      return { ...control, framework: { slug, title }, warnings, hosts };
    }),
    handle(api.complianceHistory, async ({ params, query }) => {
      const { report } = await assessor.assessOne(params.slug, WHOLE);
      return { history: history.ofFramework(report, query.days) };
    }),
  ];
}

/** What leaves the server as a file. */
export function reportRoutes(deps: Deps): Handler[] {
  const { root, assessor, settings, clock } = deps;
  const factsOf = ({ name }: Caller): [string, string][] => [
    ["Organisation", settings.branding.org_name ?? ""],
    ["Made for", name],
  ];
  return [
    handle(api.downloadReport, async ({ params, query: { format }, caller }) => {
      const { report } = await assessor.assessOne(params.slug, readershipOf(caller));
      const paper = reportPaper(report, factsOf(caller));
      const filename = `muster-report-${report.slug}-${
        dateOf(clock()).replaceAll("-", "")
      }.${format}`;
      return format === "pdf"
        ? download(await paperPdf(paper, new Date(clock())), { filename, type: "application/pdf" })
        : download(await paperHtml(paper), { filename, type: "text/html; charset=utf-8" });
    }),
    handle(api.downloadBundle, async ({ params, query: { period }, caller }) => {
      const assessment = await assessor.assessOne(params.slug, readershipOf(caller));
      const order = { assessment, period, actor: caller, facts: factsOf(caller) };
      return await auditBundle({ ...deps, signer: bundleSigner(root) }, order);
    }),
    handle(api.bundleSigningKey, () => ({ public_key: bundleSigner(root).publicKey })),
    handle(api.exportOscal, async ({ query: { framework, findings } }) => {
      requireExport(settings.export, "oscal");
      const frameworks = framework ? [assessor.require(framework)] : assessor.selected;
      if (frameworks.length === 0) {
        throw new MusterError("notFound", "compliance.standards selects no framework that exists");
      }
      const reports = (await assessor.assess(frameworks, WHOLE)).map(({ report }) => report);
      return { "assessment-results": assessmentResults(reports, { findings, now: clock() }) };
    }),
  ];
}
