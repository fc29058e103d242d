/** Each change to a target takes its run's next `change` number, which is what a watcher follows. */
import { Buffer } from "node:buffer";
import type { TaskOutcome } from "../../../contract/task_orders.ts";
import type { TargetStatus, TaskTarget } from "../../../contract/tasks.ts";
import { batchLength } from "../../../policy/tasks/rolling.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Run } from "./run.ts";

export interface StoredTarget {
  run: number;
  position: number;
  envoy_id: string;
  hostname: string;
  batch: number;
  change: number;
  status: TargetStatus;
  reason: string;
  dispatched_at: number | null;
  /** 1 once the envoy has had its say. */
  answered: number;
  exit_code: number | null;
  duration_ms: number;
  truncated: number;
  command: string | null;
}

export type Ending = Pick<StoredTarget, "status" | "reason">;
export type Output = Pick<TaskTarget, "stdout" | "stderr">;

const PAGE = 200;
const NEXT_CHANGE = "(SELECT max(change) + 1 FROM task_targets WHERE run = ?1)";

/** The targets of the batch under way. */
export function targetsOfBatch(db: Reader, run: Run): Generator<StoredTarget> {
  const length = batchLength(run.plan, run.total);
  return targetsOf(db, run, { from: (run.batch - 1) * length, to: run.batch * length });
}

/** In the order that they run, read a page at a time. */
export function* targetsOf(
  db: Reader,
  { seq, total }: Run,
  { from, to } = { from: 0, to: total },
): Generator<StoredTarget> {
  const sql = "SELECT * FROM task_targets WHERE run = ? AND position >= ? AND position < ?";
  for (let start = from; start < Math.min(to, total); start += PAGE) {
    yield* db.all<StoredTarget>(`${sql} ORDER BY position`, seq, start, Math.min(start + PAGE, to));
  }
}

/** The next page of targets to have changed after the change number `after`. */
export function changedTargets(db: Reader, { seq }: Run, after: number): StoredTarget[] {
  const sql = "SELECT * FROM task_targets WHERE run = ? AND change > ? ORDER BY change LIMIT ?";
  return db.all(sql, seq, after, PAGE);
}

export function markDispatched(tx: Tx, { run, position }: StoredTarget, now: number): void {
  tx.run(
    `UPDATE task_targets SET status = 'dispatched', dispatched_at = ?3, change = ${NEXT_CHANGE}
      WHERE run = ?1 AND position = ?2`,
    ...[run, position, now],
  );
}

/** Ends a target without its envoy's word. */
export function endTarget(tx: Tx, { run, position }: StoredTarget, ending: Ending): void {
  tx.run(
    `UPDATE task_targets SET status = ?3, reason = ?4, change = ${NEXT_CHANGE}
      WHERE run = ?1 AND position = ?2 AND status IN ('pending', 'dispatched')`,
    ...[run, position, ending.status, ending.reason],
  );
}

/** Ends every target that is still open. Gives the envoys among them that were sent the order. */
export function endOpenTargets(tx: Tx, { seq }: Run, status: TargetStatus): string[] {
  const { next } = tx.get<{ next: number }>(`SELECT ${NEXT_CHANGE} AS next`, seq)!;
  return tx.all<Pick<StoredTarget, "envoy_id" | "dispatched_at">>(
    `UPDATE task_targets SET status = ?, change = ? + position
      WHERE run = ? AND status IN ('pending', 'dispatched') RETURNING envoy_id, dispatched_at`,
    ...[status, next, seq],
  ).filter(({ dispatched_at }) => dispatched_at !== null).map(({ envoy_id }) => envoy_id);
}

/**
 * Stores an envoy's first word on an order that it was sent. That outranks what the server had
 * presumed, such as `lost`. Gives whether it was stored.
 */
export function saveOutcome(
  tx: Tx,
  { seq, envoyId }: { seq: number; envoyId: string },
  { status, reason, exitCode, durationMs, truncated, stdout, stderr }: TaskOutcome,
): boolean {
  const saved = tx.run(
    `UPDATE task_targets
        SET status = iif(status = 'cancelled' AND ?3 = 'offline', status, ?3), reason = ?4,
            exit_code = ?5, duration_ms = ?6, truncated = ?7, answered = 1, change = ${NEXT_CHANGE}
      WHERE run = ?1 AND envoy_id = ?2 AND dispatched_at IS NOT NULL AND NOT answered`,
    ...[seq, envoyId, status, reason, exitCode, durationMs, Number(truncated)],
  ) > 0;
  if (saved && (stdout || stderr)) {
    // The driver binds an empty buffer as null.
    const sql = "INSERT INTO task_outputs VALUES (?, ?, ifnull(?, x''), ifnull(?, x''))";
    tx.run(sql, seq, envoyId, Buffer.from(stdout, "base64"), Buffer.from(stderr, "base64"));
  }
  return saved;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function outputOf(
  db: Reader,
  { run, envoy_id }: Pick<StoredTarget, "run" | "envoy_id">,
): Output {
  const sql = "SELECT stdout, stderr FROM task_outputs WHERE run = ? AND envoy_id = ?";
  const row = db.get<Record<keyof Output, Uint8Array>>(sql, run, envoy_id);
  return { stdout: decoder.decode(row?.stdout), stderr: decoder.decode(row?.stderr) };
}
