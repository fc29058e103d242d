/** Work on the database that takes long. It holds its thread, so the server runs it `aside`. */
import { json } from "node:stream/consumers";
import process from "node:process";
import type { z } from "zod/v4";
import type { integrity } from "../../../contract/database.ts";
import { describeError, MusterError, STATUS } from "../../../lib/errors.ts";
import { Connection, type Reader } from "./connection.ts";
import { runOperatorSql } from "./operator_sql.ts";

export const JOBS = {
  query: runOperatorSql,

  countRows(path: string): Record<string, number> {
    using db = new Connection(path, { readOnly: true });
    db.exec("BEGIN");
    return Object.fromEntries(
      tablesIn(db).map((name) => [
        name,
        db.get<{ rows: number }>(`SELECT count(*) AS rows FROM "${name}"`)!.rows,
      ]),
    );
  },

  checkIntegrity(path: string): z.output<typeof integrity> {
    const found = { driver: "sqlite3", foreign_key_violations: 0 } as const;
    try {
      using db = new Connection(path, { readOnly: true });
      const status = db.all<{ integrity_check: string }>("PRAGMA integrity_check(20)")
        .map(({ integrity_check }) => integrity_check).join("\n");
      const violations = db.all<{ table: string; rowid: number | null; parent: string }>(
        'SELECT "table", rowid, parent FROM pragma_foreign_key_check',
      );
      if (violations.length === 0) return { ...found, status, ok: status === "ok" };
      const foreign_key_details = violations.slice(0, 100);
      return {
        ...found,
        status,
        ok: false,
        foreign_key_violations: violations.length,
        foreign_key_details,
      };
    } catch (error) {
      return { ...found, status: describeError(error), ok: false };
    }
  },

  /** Copies the log into the database, as far as readers allow, and holds up no writer. */
  checkpoint(path: string): { log: number; checkpointed: number } {
    using db = new Connection(path, { readOnly: false });
    return db.get("PRAGMA wal_checkpoint(PASSIVE)")!;
  },

  /** Writes one moment of the database to a new file, with no free pages. */
  copy(path: string, destination: string): null {
    Deno.writeFileSync(destination, new Uint8Array(), { createNew: true, mode: 0o600 });
    using db = new Connection(path, { readOnly: true });
    db.run("VACUUM INTO ?", destination);
    return null;
  },
};

export interface JobOrder {
  job: keyof typeof JOBS;
  path: string;
  argument: string;
}

export type JobAnswer<T> = { value: T } | { status: number; message: string };

/** Ours, without those that SQLite and Litestream keep. */
export function tablesIn(db: Reader): string[] {
  return db.all<{ name: string }>(
    `SELECT name FROM sqlite_schema
      WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_*' ORDER BY name`,
  ).map(({ name }) => name);
}

/** Takes an order on standard input, and answers on standard output. */
export async function serveJob(): Promise<void> {
  const { job, path, argument } = await json(process.stdin) as JobOrder;
  let answer: JobAnswer<unknown>;
  try {
    answer = { value: JOBS[job](path, argument) };
  } catch (error) {
    const status = error instanceof MusterError ? error.status : STATUS.internal;
    answer = { status, message: describeError(error) };
  }
  await new Blob([JSON.stringify(answer)]).stream().pipeTo(Deno.stdout.writable);
}
