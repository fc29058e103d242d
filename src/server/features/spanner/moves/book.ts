import type { StoredDocument } from "../../../../contract/signed_document.ts";
import type { Reader } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";

/** An envoy's last move, as one bolt knows it. */
export interface Entry {
  envoyId: string;
  /** Rises with each move, so of two bolts that list an envoy the higher has it. */
  serial: number;
  /**
   * This bolt owns one that is `expected`, which has not connected yet, or `here`. Another owns one
   * that is `leaving`, which that bolt has yet to confirm, or has `left`.
   */
  stage: "expected" | "here" | "leaving" | "left";
  /** The key of the bolt that owns it, if that is another. */
  to: string;
}

/** The moves that this bolt had a part in. Memory changes only once the database has. */
export class MoveBook {
  readonly #entries: Map<string, Entry>;

  constructor(private readonly db: Reader) {
    const sql = 'SELECT envoy_id AS envoyId, serial, stage, to_pubkey AS "to" FROM spanner_moves';
    this.#entries = new Map(db.all<Entry>(sql).map((entry) => [entry.envoyId, entry]));
  }

  of(envoyId: string): Entry | undefined {
    return this.#entries.get(envoyId);
  }

  leaving(): Entry[] {
    return [...this.#entries.values().filter(({ stage }) => stage === "leaving")];
  }

  /** The signed orders that the envoy may not have followed yet, oldest first. */
  ordersOf(envoyId: string): StoredDocument[] {
    const sql = "SELECT orders FROM spanner_moves WHERE envoy_id = ?";
    return JSON.parse(this.db.get<{ orders: string }>(sql, envoyId)?.orders ?? "[]");
  }

  /** Those that it may be given. An order counts only once the new bolt has the envoy. */
  settledOrdersOf(envoyId: string): StoredDocument[] {
    const stage = this.of(envoyId)?.stage;
    if (!stage || stage === "here") return [];
    return this.ordersOf(envoyId).slice(0, stage === "leaving" ? -1 : undefined);
  }

  note(tx: Tx, entry: Entry, orders: StoredDocument[] = this.ordersOf(entry.envoyId)): void {
    const { envoyId, serial, stage, to } = entry;
    const sql = "INSERT OR REPLACE INTO spanner_moves VALUES (?, ?, ?, ?, ?)";
    tx.run(sql, envoyId, serial, stage, to, JSON.stringify(orders));
    tx.afterCommit(() => this.#entries.set(envoyId, entry));
  }

  /** Why this bolt refused that very move, if it did. */
  refusalOf(envoyId: string, serial: number): string | undefined {
    const sql = "SELECT reason FROM spanner_refusals WHERE envoy_id = ? AND serial = ?";
    return this.db.get<{ reason: string }>(sql, envoyId, serial)?.reason;
  }

  noteRefusal(tx: Tx, { id, serial }: { id: string; serial: number }, reason: string): void {
    tx.run("INSERT INTO spanner_refusals VALUES (?, ?, ?)", id, serial, reason);
  }
}
