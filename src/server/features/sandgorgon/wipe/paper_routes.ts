import { api } from "../../../../contract/api.ts";
import type { AssetReport } from "../../../../contract/sandgorgon.ts";
import { timestamp } from "../../../../lib/clock.ts";
import { attachment } from "../../../../lib/disposition.ts";
import { download } from "../../../platform/http/download.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import { paperHtml, paperPolicy } from "../../../platform/paper/html.tsx";
import type { Paper } from "../../../platform/paper/paper.ts";
import type { Deps } from "../deps.ts";
import { viewOf } from "../record.ts";
import { eventsOf, requireAsset } from "../store.ts";
import { certificatesOf, requireCertificate, searchCertificates } from "./certificates.ts";
import { certificatePaper, reportPaper } from "./papers.ts";

/** Reports and certificates. */
export function paperRoutes({ db, clock }: Deps): Handler[] {
  const report = (reference: string): AssetReport => {
    const asset = requireAsset(db, reference);
    return {
      generated_at: timestamp(clock()),
      asset: viewOf(asset),
      events: eventsOf(db, asset.id),
      certificates: certificatesOf(db, asset.id),
    };
  };
  return [
    handle(api.assetReport, ({ params }) => report(params.id)),
    handle(api.assetReportPage, ({ params }) => {
      const own = report(params.id);
      return printable(reportPaper(own), `asset-${own.asset.id}.html`);
    }),
    handle(api.listWipeCertificates, ({ query }) => searchCertificates(db, query)),
    handle(api.getWipeCertificate, ({ params }) => requireCertificate(db, params.id)),
    handle(
      api.wipeCertificatePage,
      ({ params: { id } }) =>
        printable(certificatePaper(requireCertificate(db, id)), `certificate-${id}.html`),
    ),
  ];
}

async function printable(paper: Paper, filename: string): Promise<Response> {
  const headers = {
    "content-security-policy": `${paperPolicy()}; frame-ancestors 'none'`,
    "content-disposition": attachment(filename).replace("attachment", "inline"),
  };
  return download(await paperHtml(paper), { filename, type: "text/html; charset=utf-8", headers });
}
