import type { Migrations } from "../../platform/database/migrations.ts";

export const accountsMigrations: Migrations = {
  owner: "accounts",
  steps: [
    `CREATE TABLE users (
       id TEXT PRIMARY KEY,
       username TEXT NOT NULL UNIQUE COLLATE NOCASE,
       role TEXT NOT NULL,
       auth_method TEXT NOT NULL,
       password_hash TEXT,
       identity TEXT UNIQUE,
       display_name TEXT NOT NULL DEFAULT '',
       email TEXT NOT NULL DEFAULT '',
       ssh_public_key TEXT NOT NULL DEFAULT '',
       created_at TEXT NOT NULL
     ) STRICT;
     CREATE TABLE api_tokens (
       id TEXT PRIMARY KEY,
       user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
       name TEXT NOT NULL,
       hash TEXT NOT NULL UNIQUE,
       created_at TEXT NOT NULL,
       expires_at TEXT NOT NULL
     ) STRICT;
     CREATE INDEX api_tokens_by_user ON api_tokens (user_id);
     CREATE TABLE sessions (
       id TEXT PRIMARY KEY,
       user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
       hash TEXT NOT NULL UNIQUE,
       method TEXT NOT NULL,
       source TEXT NOT NULL,
       user_agent TEXT NOT NULL,
       created_at INTEGER NOT NULL,
       active_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX sessions_by_user ON sessions (user_id);
     CREATE TABLE totp (
       user_id TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
       secret TEXT NOT NULL,
       enabled INTEGER NOT NULL,
       spent_step INTEGER NOT NULL
     ) STRICT;
     CREATE TABLE recovery_codes (
       user_id TEXT NOT NULL REFERENCES totp ON DELETE CASCADE,
       hash TEXT NOT NULL,
       PRIMARY KEY (user_id, hash)
     ) STRICT;`,
  ],
};
