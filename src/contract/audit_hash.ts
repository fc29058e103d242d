/** How audit entries are hashed. The server and whoever checks a bundle must agree on it. */
import { sha256 } from "../lib/digest.ts";

export interface AuditRow {
  id: number;
  timestamp: string;
  event_type: string;
  actor: string;
  source: string;
  summary: string;
  payload: string;
  prev_hash: string;
  hash: string;
}

/** In the order of the table, and of a bundle's `audit-log.csv`. */
export const AUDIT_COLUMNS = [
  "id",
  "timestamp",
  "event_type",
  "actor",
  "source",
  "summary",
  "payload",
  "prev_hash",
  "hash",
] as const;

export function hashedFields(row: Omit<AuditRow, "hash">): (string | number)[] {
  const { id, timestamp, event_type, actor, source, summary, payload, prev_hash } = row;
  return [id, timestamp, event_type, actor, source, summary, payload, prev_hash];
}

/** SHA-256 of the compact JSON array of a row's other columns, in the table's order. */
export function entryHash(row: Omit<AuditRow, "hash">): string {
  return sha256(JSON.stringify(hashedFields(row)));
}
