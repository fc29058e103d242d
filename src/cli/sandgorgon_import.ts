import { type Command, Option } from "commander";
import type { RowError } from "../contract/sandgorgon.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { misuse } from "../lib/prompts.ts";
import { print, printJson, printTable, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addImportCommand(noun: Command): void {
  verb(noun, "import [file]", {
    does:
      'Import assets, all or none, from a CSV file ("-" for standard input), NetBox or Snipe-IT',
    example: "delivery.csv --dry-run",
  })
    .addOption(
      new Option("--from <source>", "one that server.yaml names").choices(["netbox", "snipeit"]),
    )
    .option("--filter <query>", "that source's own query, such as site=fra&role=server")
    .option("--dry-run", "show what would change, and change nothing")
    .action(async (file: string | undefined, options) => {
      const { from: source, filter, dryRun: dry_run } = options;
      if (Boolean(file) === Boolean(source)) throw misuse("Give a file, or --from.");
      const upload = await contentOf(file);
      const outcome = await (await server()).importAssets({ source, filter, dry_run, upload })
        .catch((error) => {
          throw withRowsShown(error, options.json);
        });
      show(
        options,
        outcome,
        ({ created, updated, unchanged, skipped, ignored_columns, changes }) => {
          if (dry_run && changes.length > 0) {
            printTable(
              ["ROW", "ACTION", "SERIAL", "FIELDS"],
              changes.map(({ row, action, serial, fields }) => [
                String(row),
                action,
                serial,
                Object.entries(fields).map(([name, value]) => `${name}=${value}`).join("  "),
              ]),
            );
          }
          if (ignored_columns.length > 0) {
            remark(`Ignored the columns: ${ignored_columns.join(", ")}`);
          }
          if (skipped > 0) remark(`Skipped ${count(skipped, "record")} with no serial.`);
          print(
            `${
              dry_run ? "Would import" : "Imported"
            }: ${created} new, ${updated} changed, ${unchanged} unchanged.`,
          );
        },
      );
    });
}

async function contentOf(file: string | undefined): Promise<AsyncIterable<Uint8Array>> {
  if (!file) return ReadableStream.from([]);
  if (file === "-") return Deno.stdin.readable;
  try {
    if ((await Deno.stat(file)).isDirectory) throw new Error("it is a folder");
    return (await Deno.open(file)).readable;
  } catch (error) {
    throw new MusterError("invalid", `cannot read ${file}: ${describeError(error)}`);
  }
}

function withRowsShown(error: unknown, json: boolean): unknown {
  if (!(error instanceof MusterError) || !error.fields.errors) return error;
  const { errors, total_errors } = error.fields as { errors: RowError[]; total_errors: number };
  if (json) printJson({ message: error.message, ...error.fields });
  else for (const { row, message } of errors) remark(`row ${row}: ${message}`);
  return new MusterError(
    "invalid",
    `nothing was imported, because of ${count(total_errors, "error")}`,
  );
}
