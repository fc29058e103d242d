import type { Command } from "commander";
import { envoyCommands } from "../../src/envoy/commands/mod.ts";
import { commandsBelow, pathOf } from "../../src/lib/command_line.ts";
import { musterCommands } from "../../src/main/commands.ts";
import { code, generatedPage, table } from "./markdown.ts";

/** The program, with every command. */
export const MUSTER: Command = await musterCommands();

/** The commands that do something, as `--help` lists them, and not those that only group others. */
export function leavesOf(command: Command): Command[] {
  const below = commandsBelow(command);
  return below.length === 0 ? [command] : below.flatMap(leavesOf);
}

/** Those of `muster`, without the envoy's, which it also has. */
export function operatorCommands(): Command[] {
  return leavesOf(MUSTER).filter((own) => !pathOf(own).startsWith("muster envoy "));
}

/** The lines under "Example" in a command's `--help`. */
export function examplesOf(command: Command): string[] {
  let text = "";
  command.configureOutput({ writeOut: (piece) => text += piece }).outputHelp();
  return /^Examples?:\n((?: {2}.*\n?)+)/m.exec(text)?.[1]?.trim().split(/\n\s*/) ?? [];
}

function section(command: Command): string {
  const help = command.createHelp();
  const usage = command.registeredArguments.map((own) =>
    (own.required ? "<%>" : "[%]").replace("%", own.name() + (own.variadic ? "..." : ""))
  );
  const rows = [
    ...command.registeredArguments.filter(({ description }) => description)
      .map((own) => [code(own.name()), help.argumentDescription(own)]),
    ...command.options.filter(({ hidden, long }) => !hidden && long !== "--json")
      .map((own) => [code(own.flags), help.optionDescription(own)]),
  ];
  const json = command.options.some(({ long }) => long === "--json") ? ["[--json]"] : [];
  return [
    `### ${code([pathOf(command), ...usage, ...json].join(" "))}`,
    command.description().replace(/\.?$/, "."),
    ...rows.length > 0 ? [table(["Takes", "Meaning"], rows)] : [],
    ["```sh", ...examplesOf(command), "```"].join("\n"),
  ].join("\n\n");
}

export function commandsPage(): string {
  return generatedPage(
    "Commands",
    "A command exits with 0 when it is done, 1 when it or any of its targets failed, and 2 for " +
      "wrong usage. `--json` prints the server's response unchanged, and `--yes` answers a " +
      "question. `muster` finds the server through `server.yaml` in the working folder, " +
      "`MUSTER_URL`, `MUSTER_TOKEN` and `MUSTER_CA`, or [`muster login`](../accounts.md).",
    "## muster",
    ...operatorCommands().map(section),
    "## muster-envoy",
    "Each takes `--state-dir`, or `MUSTER_STATE_DIR`. `muster envoy` has the same commands.",
    ...leavesOf(envoyCommands()).map(section),
  );
}
