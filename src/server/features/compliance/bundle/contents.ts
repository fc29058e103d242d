/** The text files of a bundle, each in pieces. */
import { Buffer } from "node:buffer";
import { extname } from "node:path/posix";
import { AUDIT_COLUMNS, type AuditRow } from "../../../../contract/audit_hash.ts";
import type { ComplianceDocument } from "../../../../contract/documents.ts";
import type { Sample } from "../../../../contract/overview.ts";
import { csvLine } from "../../../../lib/csv.ts";
import type { Assessment } from "../assessor.ts";

const SAMPLE_COLUMNS = [
  "recorded_at",
  "total",
  "converged",
  "degraded",
  "failed",
  "no_data",
  "changed",
  "diverged",
  "offline",
] as const;
/** With the id before it, a name must fit the 255 bytes that file systems allow. */
const NAME_BYTES = 200;

function* csv<Row extends Record<Key, string | number>, Key extends string>(
  columns: readonly Key[],
  rows: Iterable<Row>,
): Generator<string> {
  yield `${csvLine(columns)}\r\n`;
  for (const row of rows) yield `${csvLine(columns.map((column) => row[column]))}\r\n`;
}

export function auditCsv(rows: Iterable<AuditRow>): Iterable<string> {
  return csv(AUDIT_COLUMNS, rows);
}

export function convergenceCsv(samples: readonly Sample[]): Iterable<string> {
  return csv(SAMPLE_COLUMNS, samples);
}

/** The report, with every host of each control where the report has only a few. */
export function* evidenceJson({ report, hostsOf }: Assessment): Generator<string> {
  const { slug, controls, ...about } = report;
  const opened = (value: object, list: string): string =>
    `${JSON.stringify(value).slice(0, -1)},"${list}":[`;
  yield opened({ framework: slug, ...about }, "controls");
  for (const [at, control] of controls.entries()) {
    yield `${at ? "," : ""}\n${opened({ ...control, exceptions: undefined }, "hosts")}`;
    for (const [at, host] of hostsOf(control).entries()) {
      yield `${at ? "," : ""}\n  ${JSON.stringify(host)}`;
    }
    yield "]}";
  }
  yield "\n]}\n";
}

export function documentPath({ id, filename }: ComplianceDocument): string {
  const name = filename.replace(/[/\\]/g, "");
  const extension = extname(name).slice(0, 10);
  const stem = [...name.slice(0, name.length - extname(name).length)];
  if (Buffer.byteLength(name) <= NAME_BYTES) return `docs/${id}__${name}`;
  while (Buffer.byteLength(stem.join("") + extension) > NAME_BYTES) stem.pop();
  return `docs/${id}__${stem.join("")}${extension}`.toWellFormed();
}
