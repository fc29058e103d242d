import { MusterError } from "../../../lib/errors.ts";
import type { Connection } from "./connection.ts";

/** The tables of one feature. Migration N is `steps[N - 1]`; a released step never changes. */
export interface Migrations {
  owner: string;
  steps: readonly string[];
}

/** Throws, having written nothing, if the database has had a migration that we do not know. */
export function refuseIfNewer(connection: Connection, known: readonly Migrations[]): void {
  for (const [owner, version] of appliedVersions(connection)) {
    const latest = known.find((migrations) => migrations.owner === owner)?.steps.length ?? 0;
    if (version <= latest) continue;
    throw new MusterError(
      "conflict",
      `the database was written by a newer Muster: its "${owner}" tables are at version ` +
        `${version}, and this executable knows ${latest}`,
      { hint: "Run the newer version, or restore a backup made by this one." },
    );
  }
}

/** Applies every step not yet applied, all in one transaction. */
export function migrate(connection: Connection, known: readonly Migrations[]): void {
  const applied = appliedVersions(connection);
  connection.exec("BEGIN IMMEDIATE");
  try {
    connection.exec(
      `CREATE TABLE IF NOT EXISTS migrations (
         owner TEXT PRIMARY KEY, version INTEGER NOT NULL
       ) STRICT`,
    );
    for (const { owner, steps } of known) {
      const pending = steps.slice(applied.get(owner) ?? 0);
      if (pending.length === 0) continue;
      for (const step of pending) connection.exec(step);
      connection.run("INSERT OR REPLACE INTO migrations VALUES (?, ?)", owner, steps.length);
    }
    connection.exec("COMMIT");
  } finally {
    if (connection.inTransaction) connection.exec("ROLLBACK");
  }
}

function appliedVersions(connection: Connection): Map<string, number> {
  if (!connection.get("SELECT 1 FROM sqlite_schema WHERE name = 'migrations'")) return new Map();
  const rows = connection.all<{ owner: string; version: number }>("SELECT * FROM migrations");
  return new Map(rows.map(({ owner, version }) => [owner, version]));
}
