import type { Migrations } from "../../platform/database/migrations.ts";

/** Output lies apart from the targets, and counts are kept as they change, so lists stay quick. */
export const tasksMigrations: Migrations = {
  owner: "tasks",
  steps: [
    `CREATE TABLE task_runs (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       kind TEXT NOT NULL,
       parent_id TEXT,
       name TEXT,
       status TEXT NOT NULL,
       reason TEXT NOT NULL DEFAULT '',
       total INTEGER NOT NULL,
       batch INTEGER NOT NULL DEFAULT 1,
       batch_opened_at INTEGER NOT NULL,
       check_id TEXT,
       checked_batch INTEGER NOT NULL DEFAULT 0,
       created_at INTEGER NOT NULL,
       finished_at INTEGER,
       plan TEXT NOT NULL
     ) STRICT;
     CREATE INDEX task_runs_by_kind ON task_runs (kind, seq);
     CREATE INDEX task_runs_by_parent ON task_runs (parent_id);
     CREATE INDEX task_runs_by_end ON task_runs (finished_at);
     CREATE TABLE task_targets (
       run INTEGER NOT NULL REFERENCES task_runs,
       position INTEGER NOT NULL,
       envoy_id TEXT NOT NULL,
       hostname TEXT NOT NULL,
       batch INTEGER NOT NULL,
       change INTEGER NOT NULL,
       status TEXT NOT NULL DEFAULT 'pending',
       reason TEXT NOT NULL DEFAULT '',
       dispatched_at INTEGER,
       answered INTEGER NOT NULL DEFAULT 0,
       exit_code INTEGER,
       duration_ms INTEGER NOT NULL DEFAULT 0,
       truncated INTEGER NOT NULL DEFAULT 0,
       command TEXT,
       PRIMARY KEY (run, position)
     ) STRICT, WITHOUT ROWID;
     CREATE UNIQUE INDEX task_targets_by_envoy ON task_targets (run, envoy_id);
     CREATE INDEX task_targets_by_change ON task_targets (run, change);
     CREATE TABLE task_outputs (
       run INTEGER NOT NULL REFERENCES task_runs,
       envoy_id TEXT NOT NULL,
       stdout BLOB NOT NULL,
       stderr BLOB NOT NULL,
       PRIMARY KEY (run, envoy_id)
     ) STRICT;
     CREATE TABLE task_counts (
       run INTEGER NOT NULL REFERENCES task_runs ON DELETE CASCADE,
       status TEXT NOT NULL,
       targets INTEGER NOT NULL,
       PRIMARY KEY (run, status)
     ) STRICT, WITHOUT ROWID;
     CREATE TRIGGER task_target_moved AFTER UPDATE OF status ON task_targets BEGIN
       UPDATE task_counts SET targets = targets - 1 WHERE run = old.run AND status = old.status;
       INSERT INTO task_counts VALUES (new.run, new.status, 1)
         ON CONFLICT DO UPDATE SET targets = targets + 1;
     END;`,
  ],
};
