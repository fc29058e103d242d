import { choice, duration, integer, nonEmptyText, section } from "../../../lib/scalars.ts";

export const databaseSettings = section({
  dsn: nonEmptyText
    .refine((dsn) => !/^:memory:|\?|^\w+:\/\//.test(dsn), "must be the path of a file")
    .transform((dsn) => dsn.replace(/^file:/, ""))
    .meta({ description: "The SQLite file. Required.", example: "muster.db" }),
  driver: choice(["sqlite3"]).prefault("sqlite3").describe("Only `sqlite3` is accepted."),
  max_open_conns: integer(0, 1024).prefault(0).describe(
    "Connections for long reads, such as verifying the audit chain. 0 is one for each processor, " +
      "and at least 4. All writes share one other connection.",
  ),
  retention: duration.prefault("30d").describe(
    "How long converge, task and workflow runs are kept, the daily history of convergence and " +
      "compliance, and the snapshots of files on envoys; 0 is for ever." +
      " Each envoy's latest converge run and the audit chain always stay.",
  ),
});
