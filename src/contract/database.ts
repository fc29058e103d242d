import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { SECOND } from "../lib/duration.ts";
import { route } from "./route.ts";

export const QUERY_LIMITS = { ms: 10 * SECOND, rows: 10_000, bytes: 16 * MIB } as const;

const driver = z.literal("sqlite3");

export const queryResult = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.record(z.string(), z.union([z.string(), z.number(), z.null()])))
    .describe("A blob is given in hexadecimal, and an integer past 2^53 as text"),
  count: z.int(),
  truncated: z.boolean().describe("Whether there was more than 10,000 rows or 16 MiB"),
});

export const integrity = z.object({
  driver,
  status: z.string().describe("`ok`, or what SQLite found"),
  ok: z.boolean(),
  foreign_key_violations: z.int(),
  foreign_key_details: z.array(
    z.object({ table: z.string(), rowid: z.number().nullable(), parent: z.string() }),
  ).optional().describe("The first 100"),
});

export const databaseStats = z.object({
  driver,
  file_size: z.int(),
  wal_size: z.int(),
  page_count: z.int(),
  page_size: z.int(),
  free_pages: z.int().describe("What a vacuum would give back"),
  tables: z.record(z.string(), z.int()).describe("How many rows each has"),
});

const admin = { access: "admin" } as const;

export const databaseApi = {
  databaseStats: route({
    method: "GET",
    path: "/api/v1/db/stats",
    summary: "Show the database's size, and count its rows",
    ...admin,
    response: databaseStats,
  }),
  databaseIntegrity: route({
    method: "GET",
    path: "/api/v1/db/integrity",
    summary: "Run SQLite's checks of integrity and of foreign keys",
    ...admin,
    response: integrity,
  }),
  vacuumDatabase: route({
    method: "POST",
    path: "/api/v1/db/vacuum",
    summary: "Give the database's free pages back to the disk",
    ...admin,
    response: z.object({
      status: z.literal("ok"),
      before: z.int(),
      after: z.int(),
      reclaimed: z.int(),
    }),
  }),
  checkpointDatabase: route({
    method: "POST",
    path: "/api/v1/db/checkpoint",
    summary: "Write the log into the database, and empty it",
    ...admin,
    response: z.object({
      status: z.enum(["ok", "busy"]).describe("`busy` if a reader kept the log from being emptied"),
      pages_total: z.int(),
      pages_written: z.int(),
    }),
  }),
  queryDatabase: route({
    method: "POST",
    path: "/api/v1/db/query",
    summary: "Run one statement that only reads",
    ...admin,
    body: z.strictObject({ sql: z.string().min(1).max(100_000) }),
    response: queryResult,
  }),
  analyzeDatabase: route({
    method: "POST",
    path: "/api/v1/db/analyze",
    summary: "Refresh the query planner's statistics",
    ...admin,
    response: z.object({ status: z.literal("ok") }),
  }),
  pruneDatabase: route({
    method: "POST",
    path: "/api/v1/db/prune",
    summary: "Apply database.retention now. The audit chain is never pruned.",
    ...admin,
    response: z.object({
      status: z.literal("ok"),
      pruned: z.record(z.string(), z.int()).describe("Rows deleted, by kind of history"),
    }),
  }),
};
