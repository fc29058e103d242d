/** The outbox: one row for each event and each target that wants it. */
import type { Delivery, Notification } from "../../../contract/notifications.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";

export const notificationsMigrations: Migrations = {
  owner: "notifications",
  steps: [
    `CREATE TABLE deliveries (
       id INTEGER PRIMARY KEY AUTOINCREMENT,
       target TEXT NOT NULL,
       queue TEXT NOT NULL,
       state TEXT NOT NULL,
       due_at INTEGER NOT NULL,
       attempts INTEGER NOT NULL,
       error TEXT NOT NULL,
       condition_id TEXT,
       event TEXT NOT NULL
     ) STRICT;
     CREATE INDEX deliveries_by_queue ON deliveries (state, target, queue, id);
     CREATE INDEX deliveries_by_state ON deliveries (state, id);
     CREATE INDEX deliveries_by_condition ON deliveries (condition_id) WHERE condition_id NOT NULL;
     CREATE INDEX deliveries_by_age ON deliveries (due_at);
     CREATE TABLE notification_targets (
       name TEXT PRIMARY KEY,
       delivered_at INTEGER,
       error TEXT NOT NULL,
       held_until INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE notification_cases (
       target TEXT NOT NULL,
       condition_id TEXT NOT NULL,
       reference TEXT NOT NULL,
       PRIMARY KEY (target, condition_id)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX notification_cases_by_reference ON notification_cases (target, reference);
     CREATE TABLE notification_schedules (name TEXT PRIMARY KEY, done_at INTEGER NOT NULL) STRICT;`,
  ],
};

/** Deliveries that leave in order: a target's events of one type, or those of one digest. */
export interface Queue {
  target: string;
  queue: string;
}

export interface Queued {
  id: number;
  dueAt: number;
  event: Notification;
}

export function enqueue(tx: Tx, { target, queue, dueAt, event }: Queue & Omit<Queued, "id">): void {
  const sql = "INSERT INTO deliveries VALUES (NULL, ?, ?, 'pending', ?, 0, '', ?, ?)";
  tx.run(sql, target, queue, dueAt, event.condition?.id ?? null, JSON.stringify(event));
}

/** When the first of each of a target's queues is due. It seeks once a queue, however long. */
export function queueHeads(db: Reader, target: string): { queue: string; dueAt: number }[] {
  const heads: { queue: string; dueAt: number }[] = [];
  while (true) {
    const head = db.get<typeof heads[number]>(
      `SELECT queue, due_at AS dueAt FROM deliveries
        WHERE state = 'pending' AND target = ? AND queue > ? ORDER BY queue, id LIMIT 1`,
      target,
      heads.at(-1)?.queue ?? "",
    );
    if (!head) return heads;
    heads.push(head);
  }
}

export function queued(
  db: Reader,
  { target, queue }: Queue,
  { after, limit }: { after: number; limit: number },
): Queued[] {
  return db.all<Omit<Queued, "event"> & { event: string }>(
    `SELECT id, due_at AS dueAt, event FROM deliveries INDEXED BY deliveries_by_queue
      WHERE state = 'pending' AND target = ? AND queue = ? AND id > ? ORDER BY id LIMIT ?`,
    target,
    queue,
    after,
    limit,
  ).map((row) => ({ ...row, event: JSON.parse(row.event) }));
}

export function recordAttempt(
  tx: Tx,
  ids: number[],
  { state, error }: Pick<Delivery, "state" | "error">,
): void {
  tx.run(
    `UPDATE deliveries SET state = ?, error = ?, attempts = attempts + 1
      WHERE id IN (SELECT value FROM json_each(?))`,
    state,
    error,
    JSON.stringify(ids),
  );
}

/** Fails what a target has had waiting since `dueBy` or longer. Gives how many. */
export function giveUp(
  tx: Tx,
  target: string,
  { dueBy, error }: { dueBy: number; error: string },
): number {
  return tx.run(
    `UPDATE deliveries INDEXED BY deliveries_by_queue SET state = 'failed', error = ?
      WHERE state = 'pending' AND target = ? AND due_at <= ?`,
    error,
    target,
    dueBy,
  );
}

/** How many deliveries each target has in a state. */
export function countByTarget(db: Reader, state: "pending" | "failed"): Map<string, number> {
  const sql = "SELECT target, count(*) AS amount FROM deliveries WHERE state = ? GROUP BY target";
  const rows = db.all<{ target: string; amount: number }>(sql, state);
  return new Map(rows.map(({ target, amount }) => [target, amount]));
}

export function listDeliveries(
  db: Reader,
  { state, target, before, limit }: Partial<Pick<Delivery, "state" | "target">> & {
    before?: number;
    limit: number;
  },
): Delivery[] {
  return db.all<Omit<Delivery, "event"> & { event: string }>(
    `SELECT id, target, state, attempts, error, event FROM deliveries
      WHERE ${state ? "state = ?1" : "?1 IS NULL"} AND (?2 IS NULL OR target = ?2) AND id < ?3
      ORDER BY id DESC LIMIT ?4`,
    state ?? null,
    target ?? null,
    before ?? Number.MAX_SAFE_INTEGER,
    limit,
  ).map((row) => ({ ...row, event: JSON.parse(row.event) }));
}

/** Some failed deliveries: those of these targets, and if `ids` is given, only those. */
export interface Failed {
  targets: string[];
  ids?: number[];
}

const FAILED = `state = 'failed' AND target IN (SELECT value FROM json_each(?1))
  AND (?2 IS NULL OR id IN (SELECT value FROM json_each(?2)))`;

function chosen({ targets, ids }: Failed): [string, string | null] {
  return [JSON.stringify(targets), ids ? JSON.stringify(ids) : null];
}

/** Gives how many of the failed are pending again. */
export function requeue(tx: Tx, failed: Failed, now: number): number {
  const again = "UPDATE deliveries SET state = 'pending', due_at = ?3";
  // A condition that has cleared meanwhile must not be left open by its late raising.
  tx.run(
    `${again} WHERE id IN (
       SELECT later.id FROM (SELECT id, target, condition_id FROM deliveries WHERE ${FAILED}) own
         JOIN deliveries later USING (target, condition_id)
        WHERE later.id > own.id AND later.state = 'delivered')`,
    ...chosen(failed),
    now,
  );
  return tx.run(`${again} WHERE ${FAILED}`, ...chosen(failed), now);
}

export function discard(tx: Tx, failed: Failed): number {
  return tx.run(`DELETE FROM deliveries WHERE ${FAILED}`, ...chosen(failed));
}

export function pruneDeliveries(tx: Tx, before: number): number {
  return tx.run(
    `DELETE FROM deliveries WHERE id IN (
       SELECT id FROM deliveries WHERE due_at < ? AND state != 'pending' LIMIT 500)`,
    before,
  );
}

/** What is remembered of a target across restarts. */
export interface Health {
  deliveredAt: number | null;
  /** Of the last attempt, or empty. */
  error: string;
  /** What it asked for with `Retry-After`. */
  heldUntil: number;
}

export function healthOf(db: Reader, name: string): Health {
  return db.get<Health>(
    `SELECT delivered_at AS deliveredAt, error, held_until AS heldUntil
       FROM notification_targets WHERE name = ?`,
    name,
  ) ?? { deliveredAt: null, error: "", heldUntil: 0 };
}

export function saveHealth(tx: Tx, name: string, changes: Partial<Health>): void {
  const { deliveredAt, error, heldUntil } = { ...healthOf(tx, name), ...changes };
  const sql = "INSERT OR REPLACE INTO notification_targets VALUES (?, ?, ?, ?)";
  tx.run(sql, name, deliveredAt, error, heldUntil);
}

/** When something that recurs was last done. */
export function lastDone(db: Reader, name: string): number | undefined {
  const sql = "SELECT done_at FROM notification_schedules WHERE name = ?";
  return db.get<{ done_at: number }>(sql, name)?.done_at;
}

export function markDone(tx: Tx, name: string, now: number): void {
  tx.run("INSERT OR REPLACE INTO notification_schedules VALUES (?, ?)", name, now);
}
