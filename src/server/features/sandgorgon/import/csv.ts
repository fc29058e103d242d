/** Assets from a CSV file, as spreadsheets save one. */
import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { inPieces } from "../../../../lib/byte_streams.ts";
import { KIB } from "../../../../lib/bytes.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { clip, count, decodeText } from "../../../../lib/text.ts";
import { slicer } from "../../../../lib/timers.ts";
import { type Field, fieldOf, LISTS, plainCell, valueOf } from "./columns.ts";
import { requireWithinLimit, type Row, rowsError, type Sheet } from "./sheet.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A cell that is empty, or only part of a line drawn under the header or around the table. */
const RULING = /^[-=_`]*$/;
const HEADER_WITHIN = 50;
const LONGEST_ROW = 64 * KIB;
const MOST_EMPTY_ROWS = 1_048_576;
const MOST_COLUMNS = 16_384;
/** The parser takes a piece in one go, and is slow with rows that are shorter than the first. */
const PIECE = KIB;

interface Header {
  delimiter: string;
  /** The line that it starts on, from 0. */
  line: number;
  cells: string[];
  fields: (Field | undefined)[];
}

export async function readCsv(bytes: Uint8Array): Promise<Sheet> {
  const text = decodeText(bytes);
  if (text.includes("\0")) {
    throw new MusterError(
      "invalid",
      "that is not a CSV file, or is UTF-16 with no byte-order mark",
      {
        hint: 'In the spreadsheet, save it as "CSV UTF-8".',
      },
    );
  }
  const lines = text.slice(0, 4 * LONGEST_ROW).split("\n", HEADER_WITHIN);
  const header = await findHeader(lines);
  const { delimiter, line, cells: headings, fields } = header;
  const sheet: Sheet = {
    rows: [],
    errors: [],
    skipped: 0,
    ignoredColumns: headings.filter((heading, at) => heading && !fields[at]).slice(0, 100)
      .map((own) => clip(own, 100)),
  };
  const start = lines.slice(0, line).reduce((length, own) => length + own.length + 1, 0);
  // A spreadsheet does not count the line that names the separator.
  let row = line - Number(/^"?sep=/i.test(text));
  const pause = slicer();
  try {
    for await (const cells of records(text.slice(start), delimiter)) {
      row++;
      await pause();
      if (cells.length > MOST_COLUMNS) {
        const message = `it has more than ${count(MOST_COLUMNS, "cell")}`;
        throw rowsError([...sheet.errors, { row, message }]);
      }
      // The header, which a printed list repeats on each page.
      if (cells.every((cell, at) => plainCell(cell) === (headings[at] ?? ""))) continue;
      if (cells.every((cell) => RULING.test(plainCell(cell)))) {
        requireWithinLimit(row - MOST_EMPTY_ROWS);
        continue;
      }
      requireWithinLimit(sheet.rows.length + sheet.errors.length + 1);
      try {
        sheet.rows.push({ row, fields: fieldsOf(header, cells) });
      } catch (error) {
        if (!(error instanceof MusterError)) throw error;
        sheet.errors.push({ row, message: error.message });
      }
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const message = error.code === "CSV_MAX_RECORD_SIZE"
      ? "it is longer than 64 KiB, or has a quotation mark that is never closed"
      : "it has a quotation mark that is never closed";
    throw rowsError([...sheet.errors, { row: line + Number(error.records) + 1, message }]);
  }
  return sheet;
}

function records(text: string, delimiter: string): AsyncIterable<string[]> {
  return Readable.from(inPieces(Buffer.from(text), PIECE)).pipe(parse({
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    // For 19" and the like, in a cell that is not quoted.
    relax_quotes: true,
    // So that a quoted cell may follow a space.
    ltrim: delimiter !== "\t",
    max_record_size: LONGEST_ROW,
    // For its stream, which parses all that is waiting in one go once the input has ended.
    ...{ writableHighWaterMark: PIECE },
  }));
}

/**
 * The first line with a serial column and another known one, since all above it is taken for titles.
 * Where there is none, the line with a serial column that has the most headings.
 */
async function findHeader(lines: string[]): Promise<Header> {
  const candidates: Header[] = [];
  const pause = slicer();
  for (const [line, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const [found = []] = await Array.fromAsync(records(text, delimiter)).catch(() => []);
      const cells = found.slice(0, MOST_COLUMNS).map(plainCell);
      const fields = cells.map(fieldOf);
      if (fields.includes("serial")) candidates.push({ delimiter, line, cells, fields });
      await pause();
    }
  }
  const known = ({ fields }: Header): number => fields.filter(Boolean).length;
  const filled = ({ cells }: Header): number => cells.filter(Boolean).length;
  const sure = candidates.find((own) => known(own) > 1);
  const [header] = candidates.filter(({ line }) => !sure || line === sure.line)
    .sort((a, b) => known(b) - known(a) || filled(b) - filled(a));
  if (!header) {
    throw new MusterError(
      "invalid",
      `none of the first ${HEADER_WITHIN} rows has a column named "serial"`,
      {
        hint: "Commas, semicolons, tabs or bars may stand between the columns.",
      },
    );
  }
  const { fields, cells, line } = header;
  const twice = fields.findIndex((own, at) =>
    own && !LISTS.includes(own) && fields.indexOf(own) < at
  );
  if (twice < 0) return header;
  const first = cells[fields.indexOf(fields[twice])];
  const message = `the columns "${first}" and "${cells[twice]}" both give the ${fields[twice]}`;
  throw rowsError([{ row: line + 1, message }]);
}

function isHeader(cells: string[]): boolean {
  // The first test spares most rows the second, which is slow.
  if (!cells.some((cell) => /^\W*(serial|s\W?n\b|service)/i.test(cell))) return false;
  const named = cells.map(fieldOf).filter(Boolean);
  return named.length > 1 && named.includes("serial");
}

function fieldsOf({ fields, delimiter }: Header, cells: string[]): Row["fields"] {
  if (isHeader(cells)) {
    throw new MusterError("invalid", "it is the header of another table. Import that by itself");
  }
  if (cells.slice(fields.length).some((cell) => plainCell(cell) !== "")) {
    throw new MusterError(
      "invalid",
      `it has more cells than the header. Put quotation marks around a cell that holds "${delimiter}"`,
    );
  }
  const given: Row["fields"] = {};
  for (const [at, field] of fields.entries()) {
    if (!field || plainCell(cells[at] ?? "") === "") continue;
    const value = valueOf(field, cells[at]!);
    if (!Array.isArray(value)) given[field] = value;
    else if (value.length > 0) given[field] = [given[field] ?? [], value].flat();
  }
  const serial = String(given.serial ?? "");
  const alone = fields.length > 1 && Object.keys(given).length === 1;
  if (
    /^(grand |sub)?totals?:?( |$)/i.test(serial) || alone && /^\p{L}{3,}:? \S+ \S/u.test(serial)
  ) {
    throw new MusterError(
      "invalid",
      `"${clip(serial, 50)}" is a sum or a remark, and no serial. Remove the row`,
    );
  }
  return given;
}
