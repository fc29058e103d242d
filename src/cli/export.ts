import type { Command } from "commander";
import { timestamp } from "../lib/clock.ts";
import { countArgument } from "../lib/command_line.ts";
import { parseDuration } from "../lib/duration.ts";
import { printJson } from "../lib/terminal.ts";
import { server, verb } from "./define.ts";

/** These print JSON with or without `--json`. */
export function addExportCommands(program: Command): void {
  const noun = program.command("export").description("Print records for other systems, as JSON");

  verb(noun, "siem", { does: "What each resource did", example: "--envoy web-1 --limit 100" })
    .option("--since <when>", "a duration, or an RFC 3339 time (default: 24h)", sinceArgument)
    .option("--envoy <hostname>", "only this host's")
    .option("--after <cursor>", "only what follows the event with this cursor")
    .option("--limit <count>", "how many, up to 10000 (default: 1000)", countArgument)
    .action(async ({ since, envoy, after, limit }) =>
      printJson(await (await server()).exportSiem({ since, envoy, after, limit }))
    );

  verb(noun, "cmdb", { does: "A record of each host", example: "--environment production" })
    .option("--status <status>", 'converged, degraded, failed, "no data" or offline')
    .option("--environment <name>", "only hosts in this environment")
    .action(async ({ status, environment }) =>
      printJson(await (await server()).exportCmdb({ status, environment }))
    );

  verb(noun, "oscal", { does: "OSCAL assessment results", example: "--findings" })
    .option("--findings", "add a finding for each control")
    .option("--framework <slug>", "only this framework")
    .action(async ({ findings, framework }) =>
      printJson(await (await server()).exportOscal({ findings, framework }))
    );
}

/** As `audit list` takes it. The route takes only a time. */
function sinceArgument(text: string): string {
  const ago = parseDuration(text);
  return ago === undefined ? text : timestamp(Date.now() - ago);
}
