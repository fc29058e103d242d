import type { Counters, FleetSnapshot } from "../../../../contract/spanner_exchange.ts";
import { Bell } from "../../../../lib/timers.ts";
import type { Reader } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";

/** Something that a bolt signed, and when it came, by this server's clock. */
export interface Heard<T> {
  value: T;
  at: number;
}

/** What is known of one other bolt. */
export class Contact {
  counters: Heard<Counters> & { by: "multicast" | "pull"; signedAt: string } | undefined;
  snapshot: Heard<FleetSnapshot> | undefined;
  /** Why the last attempt to ask it failed. */
  problem = "";
  latencyMs: number | null = null;
  /** When the last pull began, unless another is wanted at once. */
  pulledAt = -Infinity;
  readonly bell: Bell = new Bell();
  #saved: FleetSnapshot["envoys"] = [];

  /** It begins with the last snapshot that was stored, so a restart hides no bolt's envoys. */
  constructor(db: Reader, private readonly pubkey: string) {
    const sql = "SELECT received_at, snapshot FROM spanner_snapshots WHERE pubkey = ?";
    const row = db.get<{ received_at: number; snapshot: string }>(sql, pubkey);
    if (!row) return;
    const [value, at]: [FleetSnapshot, number] = [JSON.parse(row.snapshot), row.received_at];
    this.snapshot = { value, at };
    this.#saved = value.envoys;
    this.counters = { value: value.counters, at, by: "pull", signedAt: value.generated_at };
  }

  pullSoon(): void {
    this.pulledAt = -Infinity;
    this.bell.ring();
  }

  hasOtherEnvoysThanSaved(): boolean {
    const [saved, heard] = [this.#saved, this.snapshot?.value.envoys ?? []];
    return saved.length !== heard.length || heard.some(({ id }, at) => id !== saved[at]!.id);
  }

  save(tx: Tx): void {
    if (!this.snapshot) return;
    const { at, value } = this.snapshot;
    const sql = "INSERT OR REPLACE INTO spanner_snapshots VALUES (?, ?, ?)";
    tx.run(sql, this.pubkey, at, JSON.stringify(value));
    tx.afterCommit(() => this.#saved = value.envoys);
  }
}
