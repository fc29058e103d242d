import type { Migrations } from "../../platform/database/migrations.ts";

export const configMigrations: Migrations = {
  owner: "config",
  steps: [
    `CREATE TABLE config_chunks (
       sha256 TEXT NOT NULL,
       position INTEGER NOT NULL,
       data BLOB NOT NULL,
       PRIMARY KEY (sha256, position)
     ) STRICT;
     CREATE TABLE config_blobs (sha256 TEXT PRIMARY KEY, size INTEGER NOT NULL) STRICT;
     CREATE TABLE config_trees (digest TEXT PRIMARY KEY, manifest TEXT NOT NULL) STRICT;
     CREATE TABLE config_versions (
       version INTEGER PRIMARY KEY,
       snapshot TEXT NOT NULL UNIQUE,
       digest TEXT NOT NULL REFERENCES config_trees,
       serial INTEGER NOT NULL,
       kind TEXT NOT NULL,
       actor TEXT NOT NULL,
       origin TEXT NOT NULL,
       created_at TEXT NOT NULL
     ) STRICT;
     CREATE TABLE config_publishes (
       id INTEGER PRIMARY KEY,
       kind TEXT NOT NULL,
       version INTEGER UNIQUE REFERENCES config_versions,
       operator TEXT NOT NULL,
       actor TEXT NOT NULL,
       origin TEXT NOT NULL,
       created_at TEXT NOT NULL,
       changed_files TEXT NOT NULL,
       removed_files TEXT NOT NULL,
       diff_summary TEXT NOT NULL
     ) STRICT;
     CREATE TABLE config_orphans (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       amount INTEGER NOT NULL,
       json TEXT NOT NULL
     ) STRICT;
     CREATE TABLE config_rollouts (
       version INTEGER PRIMARY KEY REFERENCES config_versions,
       base_version INTEGER NOT NULL,
       origin TEXT NOT NULL,
       state TEXT NOT NULL,
       started_at TEXT NOT NULL,
       canary INTEGER NOT NULL,
       batch INTEGER,
       timeout_ms INTEGER NOT NULL,
       wave INTEGER NOT NULL,
       deadline INTEGER,
       last_progress TEXT
     ) STRICT;
     CREATE TABLE config_rollout_envoys (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       was_failing INTEGER NOT NULL,
       wave INTEGER
     ) STRICT;
     CREATE TABLE config_state (
       live_behind INTEGER NOT NULL,
       freeze_until INTEGER NOT NULL,
       lifted_setting INTEGER NOT NULL
     ) STRICT;
     INSERT INTO config_state VALUES (0, 0, 0);`,
  ],
};
