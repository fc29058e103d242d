import { entryHash, hashedFields } from "../../../contract/audit_hash.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import type { Actor } from "../caller.ts";
import type { Connection } from "../database/connection.ts";
import type { Migrations } from "../database/migrations.ts";
import { GENESIS, HeadFile, type Link } from "./head_file.ts";

export const auditMigrations: Migrations = {
  owner: "audit",
  steps: [
    `CREATE TABLE audit_log (
       id INTEGER PRIMARY KEY,
       timestamp TEXT NOT NULL,
       event_type TEXT NOT NULL,
       actor TEXT NOT NULL,
       source TEXT NOT NULL,
       summary TEXT NOT NULL,
       payload TEXT NOT NULL,
       prev_hash TEXT NOT NULL,
       hash TEXT NOT NULL
     ) STRICT;
     CREATE INDEX audit_log_by_time ON audit_log (timestamp);`,
  ],
};

interface Entry {
  actor: Actor;
  eventType: string;
  summary: string;
  payload: object;
}

/** Appends to the audit log. Each entry's hash covers the one before it. */
export class AuditChain {
  static readonly HEAD_LOST = "audit.head_lost";

  /** There were entries at start-up, and no record of which was the last. */
  readonly headWasLost: boolean;
  readonly #file: HeadFile;
  #head: Link;

  constructor(
    private readonly writer: Connection,
    headPath: string,
    private readonly clock: Clock,
  ) {
    this.#file = new HeadFile(headPath);
    const last = this.#lastRow();
    this.headWasLost = !this.#file.found && last.id > 0;
    this.#head = this.#file.found ?? last;
    if (!this.#file.found && !this.headWasLost) this.#file.write(GENESIS);
  }

  /** The last entry known to have been committed. */
  get head(): Link {
    return this.#head;
  }

  /** Call inside a transaction, and call {@link committed} after it. */
  append({ actor, eventType, summary, payload }: Entry): Link {
    const previous = this.#predecessor();
    const row = {
      id: previous.id + 1,
      timestamp: timestamp(this.clock()),
      event_type: eventType,
      actor: storable(actor.name),
      source: actor.source,
      summary: storable(summary),
      payload: JSON.stringify(payload),
      prev_hash: previous.hash,
    };
    const hash = entryHash(row);
    this.writer.run(
      "INSERT INTO audit_log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...hashedFields(row),
      hash,
    );
    return { id: row.id, hash };
  }

  committed(link: Link): void {
    this.#head = link;
    this.#file.write(link);
  }

  close(): void {
    this.#file.close();
  }

  /** If the table has lost the head, link to the head anyway, so that the break stays visible. */
  #predecessor(): Link {
    const last = this.#lastRow();
    const head = this.#head;
    const intact = head.id === 0 ||
      this.writer.get("SELECT 1 FROM audit_log WHERE id = ? AND hash = ?", head.id, head.hash);
    return intact ? last : { id: Math.max(last.id, head.id), hash: head.hash };
  }

  #lastRow(): Link {
    return this.writer.get("SELECT id, hash FROM audit_log ORDER BY id DESC LIMIT 1") ?? GENESIS;
  }
}

/** Text that SQLite gives back exactly as it was hashed. */
function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}
