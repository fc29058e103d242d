import type { AuditEvent, AuditVerdict } from "../../../contract/audit.ts";
import { type AuditRow, entryHash } from "../../../contract/audit_hash.ts";
import { nextTurn } from "../../../lib/timers.ts";
import type { Reader } from "../database/connection.ts";
import type { Database } from "../database/database.ts";
import { AuditChain } from "./chain.ts";
import { GENESIS, type Link } from "./head_file.ts";

const SLICE = 500;

export interface AuditFilter {
  since?: string;
  operator?: string;
  type?: string;
  before?: number;
  limit: number;
}

/** Entries, newest first. */
export function listEntries(db: Reader, filter: AuditFilter): AuditEvent[] {
  return db.all(
    `SELECT id,
            CASE WHEN event_type GLOB 'task.*' THEN 'task_run'
                 WHEN event_type GLOB 'workflow.*' THEN 'workflow_run'
                 WHEN event_type = 'config.publish' THEN 'config_publish'
                 ELSE event_type END AS type,
            event_type, actor AS operator, source, timestamp, summary, payload, prev_hash, hash
       FROM audit_log
      WHERE id < ?1 AND timestamp >= ?2
        AND (?3 = '' OR actor = ?3) AND (?4 = '' OR ?4 IN (type, event_type))
      ORDER BY id DESC LIMIT ?5`,
    filter.before ?? Number.MAX_SAFE_INTEGER,
    filter.since ?? "",
    filter.operator ?? "",
    filter.type ?? "",
    filter.limit,
  );
}

/** Walks the whole chain, in slices, and names the first entry that is not as it was written. */
export function verifyChain(db: Database): Promise<AuditVerdict> {
  // Taken before the snapshot, which therefore holds this entry unless it was removed.
  const head = db.chain.head;
  return db.snapshot(async (reader) => {
    const { entries } = reader.get<{ entries: number }>(
      "SELECT count(*) AS entries FROM audit_log",
    )!;
    const warnings: string[] = [];
    let previous = GENESIS;
    const verdict = (fault?: Fault): AuditVerdict => ({
      valid: !fault,
      entry_count: entries,
      first_broken: fault?.id ?? null,
      error: fault?.error ?? "",
      head: fault ? "" : previous.hash,
      warnings,
    });

    for (let after = Number.MIN_SAFE_INTEGER;; after = previous.id) {
      const sql = "SELECT * FROM audit_log WHERE id > ? ORDER BY id LIMIT ?";
      const rows = reader.all<AuditRow>(sql, after, SLICE);
      if (rows.length === 0) break;
      for (const row of rows) {
        const fault = faultIn(row, previous, head);
        if (fault) return verdict(fault);
        if (row.event_type === AuditChain.HEAD_LOST) {
          warnings.push(
            `entries just before ${row.id} could have been cut off unseen: ${row.summary}`,
          );
        }
        previous = row;
      }
      await nextTurn();
    }
    if (previous.id >= head.id) return verdict();
    const { id, error } = missing(previous.id + 1, head.id);
    return verdict({ id, error: `${error} from the end of the chain` });
  });
}

interface Fault {
  id: number;
  error: string;
}

function faultIn(row: AuditRow, previous: Link, head: Link): Fault | undefined {
  const { id } = row;
  if (id > previous.id + 1) return missing(previous.id + 1, id - 1);
  if (entryHash(row) !== row.hash) return { id, error: `entry ${id} was edited or moved` };
  if (row.prev_hash !== previous.hash) {
    return { id, error: `entry ${id} does not follow entry ${previous.id}` };
  }
  if (id === head.id && row.hash !== head.hash) {
    return { id, error: `the chain up to entry ${id} was rewritten` };
  }
}

function missing(first: number, last: number): Fault {
  const which = first === last ? `entry ${first} is` : `entries ${first} to ${last} are`;
  return { id: first, error: `${which} missing` };
}

/**
 * From the first entry at or after a time, to the one that is last now. It goes by id from there,
 * so that a clock that was set back leaves no gap in the chain.
 */
export function entriesSince(db: Reader, since: string): Iterable<AuditRow> {
  const { first, last } = db.get<{ first: number | null; last: number }>(
    `SELECT (SELECT min(id) FROM audit_log INDEXED BY audit_log_by_time WHERE timestamp >= ?) AS first,
            (SELECT max(id) FROM audit_log) AS last`,
    since,
  )!;
  const sql = "SELECT * FROM audit_log WHERE id BETWEEN ? AND ? ORDER BY id";
  return (function* (): Generator<AuditRow> {
    for (let from = first ?? last; from <= last; from += SLICE) {
      yield* db.all<AuditRow>(sql, from, Math.min(from + SLICE - 1, last));
    }
  })();
}
