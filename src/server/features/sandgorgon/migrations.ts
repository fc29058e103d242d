import type { Migrations } from "../../platform/database/migrations.ts";

export const sandgorgonMigrations: Migrations = {
  owner: "sandgorgon",
  steps: [
    `CREATE TABLE assets (
       id TEXT PRIMARY KEY,
       serial_key TEXT NOT NULL UNIQUE,
       state TEXT NOT NULL,
       hostname TEXT,
       envoy_id TEXT,
       expires_at INTEGER,
       tags TEXT NOT NULL,
       words TEXT NOT NULL,
       record TEXT NOT NULL
     ) STRICT;
     CREATE INDEX assets_by_state ON assets (state, serial_key);
     CREATE INDEX assets_by_envoy ON assets (envoy_id) WHERE envoy_id IS NOT NULL;
     CREATE INDEX assets_at_work ON assets (expires_at) WHERE expires_at IS NOT NULL;
     CREATE TABLE asset_macs (
       mac TEXT PRIMARY KEY,
       asset_id TEXT NOT NULL REFERENCES assets ON DELETE CASCADE
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX asset_macs_by_asset ON asset_macs (asset_id);
     CREATE TABLE asset_events (
       id INTEGER PRIMARY KEY AUTOINCREMENT,
       asset_id TEXT NOT NULL REFERENCES assets ON DELETE CASCADE,
       event TEXT NOT NULL
     ) STRICT;
     CREATE INDEX asset_events_by_asset ON asset_events (asset_id, id);
     CREATE TABLE asset_tokens (
       hash TEXT PRIMARY KEY,
       asset_id TEXT NOT NULL REFERENCES assets ON DELETE CASCADE,
       holder TEXT NOT NULL,
       UNIQUE (asset_id, holder)
     ) STRICT;
     CREATE TABLE asset_import_batches (id INTEGER PRIMARY KEY, changes TEXT NOT NULL) STRICT;
     CREATE TABLE asset_import_decision (actor TEXT NOT NULL, source TEXT NOT NULL) STRICT;
     CREATE TABLE boot_images (
       id TEXT PRIMARY KEY,
       name TEXT NOT NULL UNIQUE COLLATE NOCASE,
       image TEXT NOT NULL
     ) STRICT;
     CREATE TABLE wipe_certificates (
       number INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       asset_id TEXT NOT NULL,
       serials TEXT NOT NULL,
       certificate TEXT NOT NULL
     ) STRICT;
     CREATE INDEX wipe_certificates_by_asset ON wipe_certificates (asset_id);`,
    `CREATE TABLE asset_receipts (
       asset_id TEXT PRIMARY KEY REFERENCES assets ON DELETE CASCADE,
       token_hash TEXT NOT NULL UNIQUE,
       report_hash TEXT NOT NULL,
       expires_at INTEGER NOT NULL,
       outcome TEXT NOT NULL
     ) STRICT;`,
  ],
};
