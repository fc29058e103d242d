import type { TargetCounts } from "../../../contract/tasks.ts";
import { batchLength } from "../../../policy/tasks/rolling.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import { wholeId } from "../../platform/database/short_ids.ts";
import type { NewRun, Run } from "./run.ts";

type Row = Omit<Run, "plan"> & { plan: string };

function parsed(row: Row): Run {
  return { ...row, plan: JSON.parse(row.plan) };
}

export function insertRun(tx: Tx, run: NewRun, { id, now }: { id: string; now: number }): void {
  const { kind, parentId = null, name = null, plan, targets } = run;
  const { seq } = tx.get<{ seq: number }>(
    `INSERT INTO task_runs (id, kind, parent_id, name, status, total, batch_opened_at, created_at, plan)
     VALUES (?1, ?2, ?3, ?4, 'running', ?5, ?6, ?6, ?7) RETURNING seq`,
    ...[id, kind, parentId, name, targets.length, now, JSON.stringify(plan)],
  )!;
  tx.run(
    `INSERT INTO task_targets (run, position, change, batch, envoy_id, hostname, command)
     SELECT ?, key, key + 1, key / CAST(? AS INTEGER) + 1, value ->> 0, value ->> 1, value ->> 2
       FROM json_each(?)`,
    seq,
    batchLength(plan, targets.length),
    JSON.stringify(targets.map(({ envoy, command }) => [envoy.id, envoy.hostname, command])),
  );
  tx.run("INSERT INTO task_counts VALUES (?, 'pending', ?)", seq, targets.length);
}

export function findRun(db: Reader, id: string): Run | undefined {
  const row = db.get<Row>("SELECT * FROM task_runs WHERE id = ?", id);
  return row && parsed(row);
}

/** Without reading the plan, for what happens once for each target. */
export function peekAtRun(db: Reader, id: string): Pick<Run, "seq" | "status"> | undefined {
  return db.get("SELECT seq, status FROM task_runs WHERE id = ?", id);
}

/** By its id, or by a start of it that no other has. Throws a 404. */
export function requireRun(db: Reader, reference: string): Run {
  return findRun(db, wholeId(db, reference, { table: "task_runs", noun: "task run" }))!;
}

/** Newest first, without workflows' steps and health checks. */
export function listRuns(db: Reader, limit: number, beforeSeq = Number.MAX_SAFE_INTEGER): Run[] {
  const sql = "SELECT * FROM task_runs WHERE kind = 'task' AND seq < ? ORDER BY seq DESC LIMIT ?";
  return db.all<Row>(sql, beforeSeq, limit).map(parsed);
}

export function unfinishedRuns(db: Reader): Pick<Run, "id" | "kind" | "name">[] {
  return db.all("SELECT id, kind, name FROM task_runs WHERE finished_at IS NULL ORDER BY seq");
}

export function countsOf(db: Reader, { seq }: Pick<Run, "seq">): TargetCounts {
  const sql = "SELECT status, targets FROM task_counts WHERE run = ? AND targets > 0";
  const rows = db.all<{ status: string; targets: number }>(sql, seq);
  return Object.fromEntries(rows.map(({ status, targets }) => [status, targets]));
}

export function openNextBatch(tx: Tx, { seq }: Run, now: number): void {
  tx.run("UPDATE task_runs SET batch = batch + 1, batch_opened_at = ? WHERE seq = ?", now, seq);
}

export function noteCheck(tx: Tx, { seq }: Run, checkId: string): void {
  tx.run("UPDATE task_runs SET check_id = ?, checked_batch = batch WHERE seq = ?", checkId, seq);
}

export function finishRun(
  tx: Tx,
  { seq }: Run,
  { status, reason, now }: Pick<Run, "status" | "reason"> & { now: number },
): void {
  const sql = "UPDATE task_runs SET status = ?, reason = ?, finished_at = ? WHERE seq = ?";
  tx.run(sql, status, reason, now, seq);
}

/** Deletes a part of the oldest task that ended before a time. Gives how many rows went. */
export function pruneRuns(tx: Tx, before: number): number {
  const oldest = tx.get<Pick<Run, "seq" | "id">>(
    `SELECT seq, id FROM task_runs INDEXED BY task_runs_by_end
      WHERE finished_at < ? AND kind = 'task' ORDER BY finished_at LIMIT 1`,
    before,
  );
  return oldest ? deletePart(tx, oldest) : 0;
}

/** Deletes a part of the runs that belong to a task run or a workflow run. Gives how many rows. */
export function pruneChildren(tx: Tx, parentId: string): number {
  const sql = "SELECT seq, id FROM task_runs WHERE parent_id = ? LIMIT 1";
  const child = tx.get<Pick<Run, "seq" | "id">>(sql, parentId);
  return child ? deletePart(tx, child) : 0;
}

/** Output can come to gigabytes, so it goes a few targets at a time. */
function deletePart(tx: Tx, { seq, id }: Pick<Run, "seq" | "id">): number {
  const someOutput = "SELECT rowid FROM task_outputs WHERE run = ? LIMIT 50";
  return pruneChildren(tx, id) ||
    tx.run(`DELETE FROM task_outputs WHERE rowid IN (${someOutput})`, seq) ||
    tx.run("DELETE FROM task_targets WHERE run = ?", seq) +
      tx.run("DELETE FROM task_runs WHERE seq = ?", seq);
}
