import type { Facts } from "../../../../contract/spanner_roster.ts";
import type { Reader } from "../../../platform/database/connection.ts";
import type { Tx } from "../../../platform/database/database.ts";

const TABLES: Record<keyof Facts, string> = {
  roster: "spanner_bolts",
  revocations: "spanner_revocations",
  cards: "spanner_cards",
  consumed_tokens: "spanner_consumed_tokens",
};

export function loadFacts(db: Reader): Facts {
  const read = <Name extends keyof Facts>(name: Name): Facts[Name] =>
    db.all<{ fact: string }>(`SELECT fact FROM ${TABLES[name]} ORDER BY rowid`)
      .map(({ fact }) => JSON.parse(fact));
  return {
    roster: read("roster"),
    revocations: read("revocations"),
    cards: read("cards"),
    consumed_tokens: read("consumed_tokens"),
  };
}

/** Replaces all. There are a few facts for each bolt, and they seldom change. */
export function saveFacts(tx: Tx, facts: Facts): void {
  for (const [name, table] of Object.entries(TABLES)) {
    tx.run(`DELETE FROM ${table}`);
    for (const fact of facts[name as keyof Facts]) {
      tx.run(`INSERT INTO ${table} (fact) VALUES (?)`, JSON.stringify(fact));
    }
  }
}
