/** What every source of an import is read into. */
import { IMPORT_LIMITS, type RowError } from "../../../../contract/sandgorgon.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { count, listSome } from "../../../../lib/text.ts";

const MOST_ERRORS = 1000;

export interface Row {
  row: number;
  /** As for an asset, and not yet checked. What the source leaves empty is absent. */
  fields: Record<string, unknown>;
}

export interface Sheet {
  rows: Row[];
  errors: RowError[];
  skipped: number;
  ignoredColumns: string[];
}

export function requireWithinLimit(rows: number): void {
  if (rows <= IMPORT_LIMITS.rows) return;
  throw new MusterError(
    "tooLarge",
    `an import may have at most ${count(IMPORT_LIMITS.rows, "row")}`,
  );
}

export function rowsError(errors: RowError[]): MusterError {
  const sorted = errors.toSorted((a, b) => a.row - b.row);
  const some = listSome(sorted.map(({ row, message }) => `row ${row}: ${message}`), 3);
  return new MusterError("invalid", `nothing was imported: ${some}`, {
    fields: { errors: sorted.slice(0, MOST_ERRORS), total_errors: errors.length },
  });
}

/** A name in another system, such as `Rack spare`, as a tag. */
export function asTag(name: string): string {
  return name.trim().replace(/\s+/g, "-");
}
