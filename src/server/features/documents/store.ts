import type { ComplianceDocument, DocumentLink } from "../../../contract/documents.ts";
import type { ControlName } from "../../../policy/compliance/control_id.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const documentsMigrations: Migrations = {
  owner: "documents",
  steps: [
    `CREATE TABLE compliance_docs (
       id TEXT PRIMARY KEY,
       doc_type TEXT NOT NULL,
       filename TEXT NOT NULL,
       mime_type TEXT NOT NULL,
       size_bytes INTEGER NOT NULL,
       sha256 TEXT NOT NULL,
       uploaded_by TEXT NOT NULL,
       uploaded_at TEXT NOT NULL,
       replaced_at TEXT,
       replaced_by_id TEXT,
       deleted_at TEXT
     ) STRICT;
     CREATE INDEX compliance_docs_by_successor ON compliance_docs (replaced_by_id);
     CREATE TABLE compliance_doc_links (
       doc_id TEXT NOT NULL REFERENCES compliance_docs ON DELETE CASCADE,
       framework TEXT NOT NULL,
       control_id TEXT NOT NULL,
       linked_at TEXT NOT NULL,
       linked_by TEXT NOT NULL,
       PRIMARY KEY (doc_id, framework, control_id)
     ) STRICT;
     CREATE INDEX compliance_doc_links_by_framework ON compliance_doc_links (framework);`,
  ],
};

const ACTIVE = "replaced_at IS NULL AND deleted_at IS NULL";
const LINKED = "id IN (SELECT doc_id FROM compliance_doc_links WHERE framework = ?)";

function select(db: Reader, where: string, ...values: string[]): ComplianceDocument[] {
  const rows = db.all<Record<string, unknown> & { links: string }>(
    `SELECT *,
            (SELECT id FROM compliance_docs WHERE replaced_by_id = doc.id) AS replaces_id,
            (SELECT json_group_array(json_object('framework', framework, 'control_id', control_id,
                      'linked_at', linked_at, 'linked_by', linked_by) ORDER BY rowid)
               FROM compliance_doc_links WHERE doc_id = doc.id) AS links
       FROM compliance_docs doc WHERE ${where} ORDER BY rowid DESC`,
    ...values,
  );
  return rows.map((row) => {
    const set = Object.entries(row).filter(([, value]) => value !== null);
    return { ...Object.fromEntries(set), links: JSON.parse(row.links) } as ComplianceDocument;
  });
}

export function findDocument(db: Reader, id: string): ComplianceDocument | undefined {
  return select(db, "id = ?", id)[0];
}

/** Newest first. */
export function listDocuments(
  db: Reader,
  { framework, all }: { framework?: string; all?: boolean },
): ComplianceDocument[] {
  const where = all ? "1" : ACTIVE;
  return framework ? select(db, `${where} AND ${LINKED}`, framework) : select(db, where);
}

/** Of every document that has a file, or of the active ones that are linked to a framework. */
export function bytesUsed(db: Reader, framework?: string): number {
  const sql = "SELECT total(size_bytes) AS bytes FROM compliance_docs";
  return (framework
    ? db.get<{ bytes: number }>(`${sql} WHERE ${ACTIVE} AND ${LINKED}`, framework)
    : db.get<{ bytes: number }>(sql))!.bytes;
}

export function insertDocument(tx: Tx, own: Omit<ComplianceDocument, "links">): void {
  tx.run(
    "INSERT INTO compliance_docs VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)",
    own.id,
    own.doc_type,
    own.filename,
    own.mime_type,
    own.size_bytes,
    own.sha256,
    own.uploaded_by,
    own.uploaded_at,
  );
}

export function markReplaced(tx: Tx, id: string, by: { id: string; at: string }): void {
  const sql = "UPDATE compliance_docs SET replaced_at = ?, replaced_by_id = ? WHERE id = ?";
  tx.run(sql, by.at, by.id, id);
}

export function markDeleted(tx: Tx, id: string, at: string): void {
  tx.run("UPDATE compliance_docs SET deleted_at = ? WHERE id = ?", at, id);
}

/** The revisions on either side of it then lead to each other. */
export function removeDocument(tx: Tx, { id, replaced_by_id }: ComplianceDocument): void {
  const sql = "UPDATE compliance_docs SET replaced_by_id = ? WHERE replaced_by_id = ?";
  tx.run(sql, replaced_by_id ?? null, id);
  tx.run("DELETE FROM compliance_docs WHERE id = ?", id);
}

export function insertLink(tx: Tx, id: string, link: DocumentLink): void {
  const { framework, control_id, linked_at, linked_by } = link;
  const sql = "INSERT OR IGNORE INTO compliance_doc_links VALUES (?, ?, ?, ?, ?)";
  tx.run(sql, id, framework, control_id, linked_at, linked_by);
}

export function removeLink(tx: Tx, id: string, { framework, control_id }: ControlName): void {
  const sql =
    "DELETE FROM compliance_doc_links WHERE doc_id = ? AND framework = ? AND control_id = ?";
  tx.run(sql, id, framework, control_id);
}
