import type { PublishRecord, PublishSummary } from "../../../contract/config_history.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";

type Lists = "changed_files" | "removed_files";
type Row<T> = Omit<T, Lists> & Record<Lists, string>;

const SUMMARY = "kind, version, operator, actor, origin, created_at, changed_files, removed_files";

export function insertPublish(tx: Tx, record: Omit<PublishRecord, "id">): PublishRecord {
  const { id } = tx.get<{ id: number }>(
    `INSERT INTO config_publishes (${SUMMARY}, diff_summary)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
    record.kind,
    record.version,
    record.operator,
    record.actor,
    record.origin,
    record.created_at,
    JSON.stringify(record.changed_files),
    JSON.stringify(record.removed_files),
    record.diff_summary,
  )!;
  return { id, ...record };
}

/** Newest first. */
export function listPublishes(db: Reader, limit: number): PublishSummary[] {
  const sql = `SELECT id, ${SUMMARY} FROM config_publishes ORDER BY id DESC LIMIT ?`;
  return db.all<Row<PublishSummary>>(sql, limit).map((row) => ({ ...row, ...listsOf(row) }));
}

export function findPublish(db: Reader, id: string): PublishRecord | undefined {
  const row = db.get<Row<PublishRecord>>("SELECT * FROM config_publishes WHERE id = ?", id);
  return row && { ...row, ...listsOf(row) };
}

function listsOf(row: Record<Lists, string>): Record<Lists, string[]> {
  return {
    changed_files: JSON.parse(row.changed_files),
    removed_files: JSON.parse(row.removed_files),
  };
}
