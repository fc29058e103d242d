import type { Command } from "commander";
import { formatBytes } from "../lib/bytes.ts";
import { paint, print, printFacts, printTable, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addDbCommands(program: Command): void {
  const noun = program.command("db").description("Look into the database, and tend it");

  verb(noun, "stats", { does: "Show its size, and count its rows", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).databaseStats(), (stats) => {
        printFacts({
          File: formatBytes(stats.file_size),
          Log: formatBytes(stats.wal_size),
          Free: formatBytes(stats.free_pages * stats.page_size),
        });
        print();
        const rows = Object.entries(stats.tables).map(([name, rows]) => [name, String(rows)]);
        printTable(["TABLE", "ROWS"], rows);
      })
    );

  verb(noun, "integrity", { does: "Check it for damage. Exits 1 if there is any." })
    .action(async (options) => {
      const found = await (await server()).databaseIntegrity();
      show(options, found, ({ ok, status, foreign_key_details = [] }) => {
        if (ok) return print(paint("green", "The database is sound."));
        print(paint("red", "The database is damaged."), status === "ok" ? "" : `\n${status}`);
        for (const { table, rowid, parent } of foreign_key_details) {
          print(`A row of ${table} (${rowid ?? "no id"}) names one that ${parent} lacks.`);
        }
      });
      if (!found.ok) Deno.exitCode = 1;
    });

  verb(noun, "query <sql>", {
    does: "Run one statement that only reads",
    example: '"SELECT hostname FROM envoys"',
  })
    .action(async (sql: string, options) =>
      show(options, await (await server()).queryDatabase({ sql }), (result) => {
        const { columns, rows, truncated } = result;
        printTable(columns, rows.map((row) => columns.map((name) => String(row[name] ?? "NULL"))));
        if (truncated) remark(`There is more than these ${count(rows.length, "row")}.`);
      })
    );

  verb(noun, "vacuum", { does: "Give its free pages back to the disk" })
    .action(async (options) =>
      show(options, await (await server()).vacuumDatabase(), ({ after, reclaimed }) => {
        print(`Reclaimed ${formatBytes(reclaimed)}. It now takes ${formatBytes(after)}.`);
      })
    );

  verb(noun, "checkpoint", { does: "Write its log into it, and empty that" })
    .action(async (options) =>
      show(options, await (await server()).checkpointDatabase(), (done) => {
        print(`Wrote ${done.pages_written} of ${count(done.pages_total, "page")}.`);
        if (done.status === "busy") remark("A reader, such as Litestream, still uses the log.");
      })
    );

  verb(noun, "analyze", { does: "Refresh the query planner's statistics" })
    .action(async (options) =>
      show(options, await (await server()).analyzeDatabase(), () => print("Analysed."))
    );

  verb(noun, "prune", { does: "Delete the history that is past database.retention" })
    .action(async (options) =>
      show(options, await (await server()).pruneDatabase(), ({ pruned }) => {
        const rows = Object.entries(pruned).map(([what, rows]) => [what, String(rows)]);
        if (rows.length === 0) return print("database.retention is 0, so everything is kept.");
        printTable(["HISTORY", "ROWS DELETED"], rows);
      })
    );
}
