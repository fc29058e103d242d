import type { StepResult, WorkflowRun } from "../../../contract/workflows.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Tx } from "../../platform/database/database.ts";
import type { Migrations } from "../../platform/database/migrations.ts";
import { wholeId } from "../../platform/database/short_ids.ts";
import { pruneChildren } from "../tasks/mod.ts";
import type { WorkflowPlan } from "./plan.ts";

export const workflowsMigrations: Migrations = {
  owner: "workflows",
  steps: [
    `CREATE TABLE workflow_runs (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       name TEXT NOT NULL,
       target TEXT,
       operator TEXT NOT NULL,
       status TEXT NOT NULL DEFAULT 'running',
       reason TEXT NOT NULL DEFAULT '',
       step INTEGER NOT NULL DEFAULT 1,
       total_steps INTEGER NOT NULL,
       batch INTEGER NOT NULL DEFAULT 1,
       total_batches INTEGER NOT NULL,
       failures INTEGER NOT NULL DEFAULT 0,
       created_at INTEGER NOT NULL,
       finished_at INTEGER
     ) STRICT;
     CREATE INDEX workflow_runs_by_end ON workflow_runs (finished_at);
     CREATE TABLE workflow_plans (
       run INTEGER PRIMARY KEY REFERENCES workflow_runs ON DELETE CASCADE,
       plan TEXT NOT NULL
     ) STRICT;
     CREATE TABLE workflow_steps (
       run INTEGER NOT NULL REFERENCES workflow_runs ON DELETE CASCADE,
       number INTEGER NOT NULL,
       batch INTEGER NOT NULL,
       position INTEGER NOT NULL,
       name TEXT NOT NULL,
       status TEXT NOT NULL,
       reason TEXT NOT NULL,
       task_id TEXT,
       started_at INTEGER NOT NULL,
       finished_at INTEGER,
       PRIMARY KEY (run, number)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX workflow_steps_by_batch ON workflow_steps (run, batch);`,
  ],
};

export interface Run {
  seq: number;
  id: string;
  name: string;
  target: string | null;
  operator: string;
  status: WorkflowRun["status"];
  reason: string;
  /** Both count from 1. */
  step: number;
  batch: number;
  total_steps: number;
  total_batches: number;
  failures: number;
  created_at: number;
  finished_at: number | null;
}

/** One time that a step was reached. */
export interface Visit extends Pick<StepResult, "number" | "batch" | "name" | "status" | "reason"> {
  /** In the definition, from 0. */
  position: number;
  task_id: string | null;
  started_at: number;
  finished_at: number | null;
}

export function insertRun(
  tx: Tx,
  plan: WorkflowPlan,
  { id, now }: { id: string; now: number },
): void {
  const { name, target = null, operator, steps, batches } = plan;
  tx.run(
    `INSERT INTO workflow_runs (id, name, target, operator, total_steps, total_batches, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?)`,
    ...[id, name, target, operator, steps.length, batches.length, now],
  );
  tx.run("INSERT INTO workflow_plans VALUES (last_insert_rowid(), ?)", JSON.stringify(plan));
}

/** By its id, or by a start of it that no other has. Throws a 404. */
export function requireRun(db: Reader, reference: string): Run {
  const id = wholeId(db, reference, { table: "workflow_runs", noun: "workflow run" });
  return db.get("SELECT * FROM workflow_runs WHERE id = ?", id)!;
}

export function planOf(db: Reader, { seq }: Run): WorkflowPlan {
  return JSON.parse(
    db.get<{ plan: string }>("SELECT plan FROM workflow_plans WHERE run = ?", seq)!.plan,
  );
}

/** Newest first. */
export function listRuns(db: Reader, limit: number, beforeSeq = Number.MAX_SAFE_INTEGER): Run[] {
  return db.all(
    "SELECT * FROM workflow_runs WHERE seq < ? ORDER BY seq DESC LIMIT ?",
    beforeSeq,
    limit,
  );
}

export function unfinishedRuns(db: Reader): Run[] {
  return db.all("SELECT * FROM workflow_runs WHERE finished_at IS NULL ORDER BY seq");
}

export function updateRun(tx: Tx, run: Run, changes: Partial<Run>): void {
  const { status, reason, step, batch, failures, finished_at, seq } = { ...run, ...changes };
  tx.run(
    `UPDATE workflow_runs
        SET status = ?, reason = ?, step = ?, batch = ?, failures = ?, finished_at = ? WHERE seq = ?`,
    ...[status, reason, step, batch, failures, finished_at, seq],
  );
}

export function addVisit(
  tx: Tx,
  { seq, batch }: Run,
  visit: Omit<Visit, "number" | "batch">,
): void {
  const { position, name, status, reason, task_id, started_at, finished_at } = visit;
  tx.run(
    `INSERT INTO workflow_steps VALUES (
       ?1, (SELECT ifnull(max(number), 0) + 1 FROM workflow_steps WHERE run = ?1), ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[seq, batch, position, name, status, reason, task_id, started_at, finished_at],
  );
}

export function endVisit(
  tx: Tx,
  { seq }: Run,
  { number, status, reason, finished_at }: Visit,
): void {
  tx.run(
    "UPDATE workflow_steps SET status = ?, reason = ?, finished_at = ? WHERE run = ? AND number = ?",
    ...[status, reason, finished_at, seq, number],
  );
}

/** The last visit to each step in the batch under way, with how many there were. Latest last. */
export function lastVisits(db: Reader, { seq, batch }: Run): (Visit & { visits: number })[] {
  // With max(), SQLite takes the other columns from the row that has it.
  return db.all(
    `SELECT *, max(number), count(*) AS visits FROM workflow_steps INDEXED BY workflow_steps_by_batch
      WHERE run = ? AND batch = ? GROUP BY position ORDER BY number`,
    ...[seq, batch],
  );
}

/** Those after the one numbered `after`, read a page at a time. */
export function* visitsOf(db: Reader, { seq }: Run, after = 0): Generator<Visit> {
  const sql = "SELECT * FROM workflow_steps WHERE run = ? AND number > ? ORDER BY number LIMIT 200";
  for (let page; (page = db.all<Visit>(sql, seq, after)).length > 0; after = page.at(-1)!.number) {
    yield* page;
  }
}

/** Deletes a part of the oldest run that ended before a time. Gives how many rows went. */
export function pruneRuns(tx: Tx, before: number): number {
  const sql = "SELECT * FROM workflow_runs WHERE finished_at < ? ORDER BY finished_at LIMIT 1";
  const oldest = tx.get<Run>(sql, before);
  if (!oldest) return 0;
  // The steps go first, so that none is left that names a task run which has gone.
  return tx.run("DELETE FROM workflow_steps WHERE run = ?", oldest.seq) ||
    pruneChildren(tx, oldest.id) || tx.run("DELETE FROM workflow_runs WHERE seq = ?", oldest.seq);
}
