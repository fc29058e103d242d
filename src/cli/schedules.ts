import type { Command } from "commander";
import type { Firing } from "../contract/schedules.ts";
import { countArgument } from "../lib/command_line.ts";
import { paint, printTable, relativeTime, remark, type Span } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";

export function addSchedulesCommands(program: Command): void {
  const noun = program.command("schedules").description("See what starts by the clock");

  verb(noun, "list", {
    does: "List schedules, with each one's next and last firing",
    isDefault: true,
  })
    .action(async (options) =>
      show(options, await (await server()).listSchedules(), ({ schedules }) => {
        if (schedules.length === 0) return remark("No task or workflow has a schedule.");
        printTable(
          ["NAME", "KIND", "CRON", "ZONE", "NEXT", "LAST", ""],
          schedules.map(({ name, kind, cron, timezone, nextAt, last }) => [
            name,
            kind,
            cron,
            timezone,
            relativeTime(nextAt),
            relativeTime(last?.dueAt),
            last ? outcomeOf(last) : "",
          ]),
        );
      })
    );

  verb(noun, "firings [name]", { does: "List what was started or skipped", example: "backup" })
    .option("--limit <count>", "how many, up to 200 (default: 20)", countArgument)
    .action(async (name, { json, limit }) =>
      show({ json }, await (await server()).listFirings({ name, limit }), ({ firings }) => {
        if (firings.length === 0) return remark("There has been no such firing.");
        printTable(
          ["DUE", "NAME", "KIND", "OUTCOME", "RUN", "REASON"],
          firings.map((
            own,
          ) => [
            own.dueAt,
            own.name,
            own.kind,
            outcomeOf(own),
            own.runId?.slice(0, 8) ?? "",
            own.reason,
          ]),
        );
      })
    );
}

function outcomeOf({ outcome }: Firing): Span {
  return paint(outcome === "started" ? "green" : "yellow", outcome);
}
