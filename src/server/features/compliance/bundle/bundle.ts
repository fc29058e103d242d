/** The audit bundle. Its manifest comes last, because the digests are taken as the files stream. */
import { createHash } from "node:crypto";
import {
  AUDIT_LOG,
  BUNDLE_PURPOSE,
  type BundleManifest,
  MANIFEST,
  SIGNATURE,
} from "../../../../contract/audit_bundle.ts";
import { type AuditRow, entryHash } from "../../../../contract/audit_hash.ts";
import { periodDays } from "../../../../contract/compliance.ts";
import { dateOf, timestamp } from "../../../../lib/clock.ts";
import { DAY } from "../../../../lib/duration.ts";
import type { Log } from "../../../../lib/log.ts";
import type { Signer } from "../../../../lib/signing.ts";
import { slicer } from "../../../../lib/timers.ts";
import { entriesSince } from "../../../platform/audit/queries.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database } from "../../../platform/database/database.ts";
import { download } from "../../../platform/http/download.ts";
import { inChunks } from "../../../platform/http/streams.ts";
import { paperHtml } from "../../../platform/paper/html.tsx";
import { paperPdf } from "../../../platform/paper/pdf.ts";
import type { Documents } from "../../documents/mod.ts";
import type { Assessment } from "../assessor.ts";
import type { History } from "../history.ts";
import { reportPaper } from "../report_paper.ts";
import { auditCsv, convergenceCsv, documentPath, evidenceJson } from "./contents.ts";
import { type ZipEntry, zipStream } from "./zip.ts";

interface Deps {
  db: Database;
  documents: Pick<Documents, "open">;
  history: History;
  signer: Signer;
  log: Log;
}

interface Order {
  assessment: Assessment;
  period: string;
  actor: Actor;
  /** For the top of the report. */
  facts: [string, string][];
}

export async function auditBundle(deps: Deps, order: Order): Promise<Response> {
  const { db, documents, signer, log } = deps;
  const { assessment, period, actor } = order;
  const { slug, title, generated_at } = assessment.report;
  const now = Date.parse(generated_at);
  const since = now - periodDays(period)! * DAY;

  // While a refusal can still be given: the secrets may be locked, or a file lost.
  for (const document of assessment.documents) await documents.open(document);
  const samples = deps.history.convergenceSince(since);
  const first = samples[0]!.recorded_at.slice(0, 10);
  const warnings = [...assessment.report.warnings];
  if (first > dateOf(since)) {
    warnings.push(
      `the period starts on ${dateOf(since)}, and the daily history kept only on ${first}`,
    );
  }
  const paper = reportPaper({ ...assessment.report, warnings }, [
    ...order.facts,
    ["Period of the logs", `${dateOf(since)} to ${dateOf(now)}`],
  ]);
  const [html, pdf] = [await paperHtml(paper), await paperPdf(paper, new Date(now))];

  db.write((tx) =>
    tx.audit(actor, "compliance.bundle.download", `${slug}, ${period}`, {
      framework: slug,
      period,
      documents: assessment.documents.length,
    })
  );
  const chain = { entries: 0, prev_hash: "", head: "" };
  const entries = followed(entriesSince(db, timestamp(since)), { chain, warnings });

  const artifacts: BundleManifest["artifacts"] = [];
  const listed = (
    path: string,
    content: () => Chunks | Promise<Chunks>,
    stored?: boolean,
  ): ZipEntry => ({
    path,
    stored,
    async *content(): AsyncGenerator<Uint8Array> {
      const [digest, pause] = [createHash("sha256"), slicer(5)];
      let size = 0;
      for await (const chunk of await content()) {
        digest.update(chunk);
        size += chunk.length;
        yield chunk;
        await pause();
      }
      artifacts.push({ path, size, sha256: digest.digest("hex") });
    },
  });
  const manifest = (): Uint8Array => {
    const content: BundleManifest = {
      format: 1,
      framework: slug,
      framework_title: title,
      period,
      period_start: timestamp(since),
      period_end: generated_at,
      generated_at,
      generated_by: actor.name,
      public_key: signer.publicKey,
      audit_chain: chain,
      artifacts,
      warnings,
    };
    return new TextEncoder().encode(`${JSON.stringify(content, null, 2)}\n`);
  };

  const body = await zipStream([
    listed("report.pdf", () => [pdf], true),
    listed("report.html", () => inChunks([html])),
    listed("evidence.json", () => inChunks(evidenceJson(assessment))),
    listed(AUDIT_LOG, () => inChunks(auditCsv(entries))),
    listed("convergence.csv", () => inChunks(convergenceCsv(samples))),
    ...assessment.documents.map((own) =>
      listed(documentPath(own), () => documents.open(own), true)
    ),
    { path: MANIFEST, content: () => ReadableStream.from([manifest()]) },
    {
      path: SIGNATURE,
      content: () => ReadableStream.from([signer.sign(BUNDLE_PURPOSE, manifest())]),
    },
  ], { mtime: new Date(now), log });
  const filename = `muster-audit-bundle-${slug}-${dateOf(now).replaceAll("-", "")}.zip`;
  return download(body, { filename, type: "application/zip" });
}

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Passes entries on, noting the chain's two ends and its first break. */
function* followed(
  rows: Iterable<AuditRow>,
  { chain, warnings }: { chain: BundleManifest["audit_chain"]; warnings: string[] },
): Generator<AuditRow> {
  let broken = false;
  for (const row of rows) {
    if (chain.entries++ === 0) chain.prev_hash = chain.head = row.prev_hash;
    if (!broken && (row.prev_hash !== chain.head || entryHash(row) !== row.hash)) {
      warnings.push(`the server's audit chain is broken at entry ${row.id}`);
      broken = true;
    }
    chain.head = row.hash;
    yield row;
  }
}
