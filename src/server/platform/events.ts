/** Where a feature says that something has happened, without knowing who is told. */
import type { EventType } from "../../contract/events.ts";
import type { Clock } from "../../lib/clock.ts";
import type { Reader } from "./database/connection.ts";
import type { Tx } from "./database/database.ts";
import type { Migrations } from "./database/migrations.ts";

export const eventsMigrations: Migrations = {
  owner: "events",
  steps: [
    `CREATE TABLE conditions (
       type TEXT NOT NULL,
       key TEXT NOT NULL,
       envoy_id TEXT,
       since INTEGER NOT NULL,
       notice TEXT NOT NULL,
       PRIMARY KEY (type, key)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX conditions_by_envoy ON conditions (envoy_id);`,
  ],
};

/** What a feature has to say. It may hold a host's text, and must never hold a secret. */
export interface Notice {
  type: EventType;
  /** One line, which names the host if there is one. */
  summary: string;
  envoy?: { id: string; hostname: string };
  /**
   * Facts for the reader, named in snake_case. Long texts and lists are cut for delivery. A name
   * has one type in all events, since Elasticsearch refuses whatever differs from its first value.
   */
  details?: Record<string, string | number | boolean | readonly string[]>;
}

/** Names something that lasts. Its key is unique within its type: often an envoy's id. */
export interface ConditionName {
  type: EventType;
  key: string;
}

export interface Condition extends Notice, ConditionName {
  since: number;
}

/** What subscribers hear. The two ends of one condition have the same `key` and `since`. */
export type Happening =
  | Notice & { state: "occurred"; at: number }
  | Condition & { state: "raised" | "cleared"; at: number };

/** It runs inside the transaction of the cause, so what it writes commits with that. */
export type Subscriber = (tx: Tx, happening: Happening) => void;

interface Row {
  since: number;
  notice: string;
}

export class Events {
  readonly #subscribers: Subscriber[] = [];

  constructor(private readonly db: Reader, private readonly clock: Clock) {}

  subscribe(subscriber: Subscriber): void {
    this.#subscribers.push(subscriber);
  }

  /** Something happened once, and is over. */
  emit(tx: Tx, notice: Notice): void {
    this.#tell(tx, { ...bare(notice), state: "occurred", at: this.clock() });
  }

  /** A condition holds. It is told only if it did not already, so call this as often as you like. */
  raise(tx: Tx, notice: Notice & ConditionName): void {
    const [own, at] = [{ ...bare(notice), key: notice.key }, this.clock()];
    const sql = "INSERT OR IGNORE INTO conditions VALUES (?, ?, ?, ?, ?)";
    if (tx.run(sql, own.type, own.key, own.envoy?.id ?? null, at, JSON.stringify(own)) === 0) {
      return;
    }
    this.#tell(tx, { ...own, since: at, state: "raised", at });
  }

  /** A condition does not hold. It is told only if it did, with `summary` or else its first one. */
  clear(tx: Tx, { type, key, summary }: ConditionName & { summary?: string }): void {
    const sql = "DELETE FROM conditions WHERE type = ? AND key = ? RETURNING since, notice";
    for (const was of tx.all<Row>(sql, type, key).map(conditionOf)) {
      this.#tell(tx, {
        ...was,
        summary: summary ?? was.summary,
        state: "cleared",
        at: this.clock(),
      });
    }
  }

  /** Clears every condition of an envoy that has left the fleet. */
  clearEnvoy(tx: Tx, envoyId: string, summary: string): void {
    const sql = "SELECT type, key FROM conditions WHERE envoy_id = ?";
    for (const name of tx.all<ConditionName>(sql, envoyId)) this.clear(tx, { ...name, summary });
  }

  /** The keys of the conditions of one type that hold. */
  keysOf(type: EventType): Set<string> {
    const rows = this.db.all<{ key: string }>("SELECT key FROM conditions WHERE type = ?", type);
    return new Set(rows.map(({ key }) => key));
  }

  /** The conditions that hold, newest first. */
  standing(limit: number): { total: number; conditions: Condition[] } {
    const sql = "SELECT since, notice FROM conditions ORDER BY since DESC, type, key LIMIT ?";
    return {
      total: this.db.get<{ total: number }>("SELECT count(*) AS total FROM conditions")!.total,
      conditions: this.db.all<Row>(sql, limit).map(conditionOf),
    };
  }

  #tell(tx: Tx, happening: Happening): void {
    for (const subscriber of this.#subscribers) subscriber(tx, happening);
  }
}

/** Callers pass whole envoys, of which only the names are to be kept. */
function bare({ type, summary, envoy, details }: Notice): Notice {
  return { type, summary, envoy: envoy && { id: envoy.id, hostname: envoy.hostname }, details };
}

function conditionOf({ since, notice }: Row): Condition {
  return { ...JSON.parse(notice), since };
}
