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
     CREATE INDEX api_tokens_by_user ON api_tokens (user_id);`,
  ],
};
