import { type Command, Option } from "commander";
import type { InventoryEntry } from "../contract/traits.ts";
import { examples, repeatedArgument } from "../lib/command_line.ts";
import { csvLine } from "../lib/csv.ts";
import { print, printJson, printTable, remark } from "../lib/terminal.ts";
import { server } from "./define.ts";

const USUAL_COLUMNS = ["os.id", "os.version", "kernel.release", "virtualization.kind"];

interface Options {
  where?: string[];
  show?: string[];
  json?: boolean;
  csv?: boolean;
}

export function addInventoryCommand(program: Command): void {
  program.command("inventory").description("List hosts by their traits")
    .option(
      "--where <path=value>",
      "only hosts with this trait; repeat to narrow",
      repeatedArgument,
    )
    .option("--show <paths>", "the traits to show, with commas between them", repeatedArgument)
    .option("--json", "print the server's response as JSON")
    .addOption(new Option("--csv", "print CSV for a spreadsheet").conflicts("json"))
    .addHelpText(
      "after",
      examples("muster inventory --where os.family=debian --show os.version,network.ip --csv"),
    )
    .action(inventory);
}

async function inventory({ where, show, json, csv }: Options): Promise<void> {
  const asked = show ?? (json ? [] : USUAL_COLUMNS);
  const response = await (await server()).getInventory({ where, show: asked });
  if (json) return printJson(response);

  const { envoys } = response;
  const { splitPaths } = await import("../contract/traits.ts");
  const columns = columnsFor(asked.flatMap(splitPaths), envoys);
  const rows = envoys.map(({ hostname, ip_address, traits }) => [
    hostname,
    ip_address,
    ...columns.map((path) => Object.hasOwn(traits, path) ? traits[path] : undefined),
  ]);
  const heading = ["hostname", "ip_address", ...columns];
  if (csv) { for (const row of [heading, ...rows]) print(csvLine(row.map(csvCell))); }
  else if (rows.length === 0) remark("No host matches.");
  else printTable(["HOSTNAME", "ADDRESS", ...columns], rows.map((row) => row.map(cellText)));
}

/** In the order asked for. A path to a map becomes a column for each trait under it. */
function columnsFor(paths: string[], envoys: InventoryEntry[]): string[] {
  const present = [...new Set(envoys.flatMap(({ traits }) => Object.keys(traits)))];
  const columns = paths.flatMap((path) => {
    const under = present.filter((own) => own === path || own.startsWith(`${path}.`));
    return under.length > 0 ? under : [path];
  });
  return [...new Set(columns)];
}

function cellText(value: unknown): string {
  const text = (own: unknown): string => typeof own === "string" ? own : JSON.stringify(own);
  return Array.isArray(value) ? value.map(text).join(" ") : text(value ?? "");
}

function csvCell(value: unknown): string | number {
  return typeof value === "number" ? value : cellText(value);
}
