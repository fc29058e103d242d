/** The database that a server's settings name. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { localAddressFile } from "../../../contract/local_access.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Settings } from "../settings/schema.ts";
import { auditHeadPath, Database, type DatabaseOptions } from "./database.ts";

export function openDatabase(
  { root, settings: { database } }: { root: string; settings: Pick<Settings, "database"> },
  options: Omit<DatabaseOptions, "path" | "readers">,
): Database {
  const path = resolve(root, database.dsn);
  return new Database({ ...options, path, readers: database.max_open_conns });
}

/** A new database would know no envoy, and would let anyone become the first admin again. */
export function refuseIfDatabaseIsLost(root: string, path: string): void {
  const traces = [localAddressFile(root).path, auditHeadPath(path)].filter((trace) =>
    existsSync(trace)
  );
  if (existsSync(path) || traces.length === 0) return;
  throw new MusterError(
    "notFound",
    `this server has run before, and its database ${path} (database.dsn) is missing`,
    {
      hint: `Put it back, or correct the setting. To start afresh, delete ${traces.join(" and ")}.`,
    },
  );
}
