import type { Migrations } from "../../platform/database/migrations.ts";

export const spannerMigrations: Migrations = {
  owner: "spanner",
  steps: [
    `CREATE TABLE spanner_bolts (
       fact TEXT NOT NULL,
       pubkey TEXT AS (fact ->> 'pubkey'),
       hostname TEXT AS (fact ->> 'hostname'),
       admitted_at TEXT AS (fact ->> 'admitted_at'),
       admitted_by TEXT AS (fact ->> 'admitted_by')
     ) STRICT;
     CREATE TABLE spanner_revocations (fact TEXT NOT NULL) STRICT;
     CREATE TABLE spanner_cards (fact TEXT NOT NULL) STRICT;
     CREATE TABLE spanner_consumed_tokens (fact TEXT NOT NULL) STRICT;
     CREATE TABLE spanner_snapshots (
       pubkey TEXT PRIMARY KEY,
       received_at INTEGER NOT NULL,
       snapshot TEXT NOT NULL
     ) STRICT;
     CREATE TABLE spanner_moves (
       envoy_id TEXT PRIMARY KEY REFERENCES envoys,
       serial INTEGER NOT NULL,
       stage TEXT NOT NULL CHECK (stage IN ('expected', 'here', 'leaving', 'left')),
       to_pubkey TEXT NOT NULL,
       orders TEXT NOT NULL
     ) STRICT;
     CREATE TABLE spanner_refusals (
       envoy_id TEXT NOT NULL,
       serial INTEGER NOT NULL,
       reason TEXT NOT NULL,
       PRIMARY KEY (envoy_id, serial)
     ) STRICT;`,
    `CREATE TABLE spanner_stacks (
       founder TEXT NOT NULL,
       proof TEXT NOT NULL,
       "commit" TEXT NOT NULL,
       version INTEGER NOT NULL,
       digest TEXT NOT NULL
     ) STRICT;`,
  ],
};
