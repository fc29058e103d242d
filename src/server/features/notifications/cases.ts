/** For targets that keep a case open, an incident or a ticket, while a condition lasts. */
import type { Notification } from "../../../contract/notifications.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Channel } from "./channels/channel.ts";

export interface CaseSystem {
  /** Opens one case for these events, and gives its reference. */
  open(events: Notification[], signal: AbortSignal): Promise<string>;
  /** Tells a case that some of its conditions have cleared. After the `last`, none is left. */
  cleared(
    clearing: { reference: string; events: Notification[]; last: boolean },
    signal: AbortSignal,
  ): Promise<void>;
}

/** Remembers which case each condition went into, since a summary makes one case of many. */
export function caseChannel(db: Database, target: string, system: CaseSystem): Channel {
  const idsOf = (events: Notification[]): string =>
    JSON.stringify(events.flatMap(({ condition }) => condition?.id ?? []));
  const casesOf = (events: Notification[]): Map<string | undefined, string> =>
    new Map(
      db.all<{ id: string; reference: string }>(
        `SELECT condition_id AS id, reference FROM notification_cases
          WHERE target = ? AND condition_id IN (SELECT value FROM json_each(?))`,
        target,
        idsOf(events),
      ).map(({ id, reference }) => [id, reference]),
    );

  async function open(events: Notification[], signal: AbortSignal): Promise<void> {
    // An earlier attempt may have come this far.
    const known = casesOf(events);
    const fresh = events.filter(({ condition }) => !known.has(condition?.id));
    if (fresh.length === 0) return;
    const reference = await system.open(fresh, signal);
    const sql = "INSERT OR REPLACE INTO notification_cases SELECT ?, value, ? FROM json_each(?)";
    db.write((tx) => tx.run(sql, target, reference, idsOf(fresh)));
  }

  async function clear(all: Notification[], signal: AbortSignal): Promise<void> {
    const known = casesOf(all);
    for (const [reference, events] of Map.groupBy(all, (own) => known.get(own.condition?.id))) {
      // It was raised before this target was set up, or its raising failed.
      if (reference === undefined) continue;
      const { left } = db.get<{ left: number }>(
        "SELECT count(*) AS left FROM notification_cases WHERE target = ? AND reference = ?",
        target,
        reference,
      )!;
      await system.cleared({ reference, events, last: left <= events.length }, signal);
      const sql = `DELETE FROM notification_cases
        WHERE target = ? AND condition_id IN (SELECT value FROM json_each(?))`;
      db.write((tx) => tx.run(sql, target, idsOf(events)));
    }
  }

  return {
    batch: "summary",
    async send(events, signal): Promise<void> {
      await open(events.filter(({ state }) => state !== "cleared"), signal);
      await clear(events.filter(({ state }) => state === "cleared"), signal);
    },
    async test(event, signal): Promise<void> {
      const reference = await system.open([event], signal);
      const events = [{ ...event, state: "cleared" as const }];
      await system.cleared({ reference, events, last: true }, signal);
    },
  };
}
