/** Running an operator's statement. This holds its thread, so it is for a process of its own. */
import { Buffer } from "node:buffer";
import { constants, DatabaseSync, type SQLOutputValue, type StatementSync } from "node:sqlite";
import type { z } from "zod/v4";
import { QUERY_LIMITS, type queryResult } from "../../../contract/database.ts";
import { MIB } from "../../../lib/bytes.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";

type Result = z.output<typeof queryResult>;

const HEAP_LIMIT = 256 * MIB;
const FILLER = /^(?:[\s;]+|--[^\n]*|\/\*[^]*?(?:\*\/|$))*/;
const WRITES = /^(insert|update|delete|drop|alter|create|attach|detach|reindex|vacuum|pragma)\b/i;
const READS: number[] = [
  constants.SQLITE_SELECT,
  constants.SQLITE_READ,
  constants.SQLITE_FUNCTION,
  constants.SQLITE_RECURSIVE,
];

/**
 * The connection cannot write to the database. The authorizer also keeps a statement from making
 * files, as `VACUUM INTO` and `ATTACH` would. The first word only gives a plainer refusal.
 */
export function runOperatorSql(path: string, given: string): Result {
  const sql = given.replace(FILLER, "");
  if (sql === "" || sql.includes("\0")) {
    throw new MusterError("invalid", '"sql" must hold a statement, and no null character');
  }
  if (WRITES.test(sql)) throw notReading();
  using sqlite = new DatabaseSync(path, { readOnly: true });
  sqlite.exec(`PRAGMA busy_timeout = 5000; PRAGMA hard_heap_limit = ${HEAP_LIMIT}`);
  let denied = false;
  sqlite.setAuthorizer((action) => {
    if (READS.includes(action)) return constants.SQLITE_OK;
    denied = true;
    return constants.SQLITE_DENY;
  });
  try {
    const statement = sqlite.prepare(sql);
    if (sql.slice(statement.sourceSQL.length).replace(FILLER, "") !== "") {
      throw new MusterError("forbidden", '"sql" may hold only one statement');
    }
    return rowsOf(statement);
  } catch (error) {
    if (error instanceof MusterError) throw error;
    if (denied) throw notReading();
    throw new MusterError("invalid", `"sql" failed: ${describeError(error)}`);
  }
}

function rowsOf(statement: StatementSync): Result {
  const columns = distinct(statement.columns().map(({ name }) => name));
  statement.setReturnArrays(true);
  statement.setReadBigInts(true);
  const rows: Result["rows"] = [];
  let bytes = 0;
  for (const values of statement.iterate()) {
    const cells = Object.values(values).map((value, at) => [columns[at], asJson(value)]);
    const row = Object.fromEntries(cells);
    bytes += Buffer.byteLength(JSON.stringify(row));
    if (rows.length === QUERY_LIMITS.rows || bytes > QUERY_LIMITS.bytes) {
      return { columns, rows, count: rows.length, truncated: true };
    }
    rows.push(row);
  }
  // Deno's `iterate` takes a failure for the end of the rows. This throws it, and is now bounded.
  statement.all();
  return { columns, rows, count: rows.length, truncated: false };
}

/** A row is keyed by column, so the second `id` of a join becomes `id:2`. */
function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let free = name;
    for (let number = 2; taken.has(free); number++) free = `${name}:${number}`;
    taken.add(free);
  }
  return [...taken];
}

function asJson(value: SQLOutputValue): string | number | null {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function notReading(): MusterError {
  return new MusterError("forbidden", "only a statement that reads may be run here");
}
