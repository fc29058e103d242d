import { type Command, Option } from "commander";
import { CONVERGENCE } from "../contract/envoys.ts";
import { CONDITIONS, ENVOY_ORDERS } from "../contract/overview.ts";
import {
  countArgument,
  durationArgument,
  offsetArgument,
  repeatedArgument,
} from "../lib/command_line.ts";
import { print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { listSome } from "../lib/text.ts";
import { remarkOnRest, server, show, verb } from "./define.ts";

export function addFleetCommands(program: Command): void {
  const noun = program.command("fleet").description("Look at the fleet as a whole");

  verb(noun, "summary", { does: "Count envoys by status", isDefault: true }).action(async (
    options,
  ) =>
    show(options, await (await server()).fleetSummary(), ({ total, counts, conditions }) => {
      const held = Object.entries(conditions).filter(([, amount]) => amount > 0);
      const facts = [["total", total], ...Object.entries(counts), ...held];
      printFacts(Object.fromEntries(facts.map(([name, amount]) => [name, String(amount)])));
    })
  );

  verb(noun, "search [text]", { does: "Find envoys", example: "web --where os.family=debian" })
    .addOption(new Option("--status <status>", "only those with it").choices(CONVERGENCE))
    .addOption(new Option("--condition <name>", "only those in it").choices(CONDITIONS))
    .option("--tag <tag>", "only those with it; may be repeated", repeatedArgument)
    .option("--where <path=value>", "only those with this trait; may be repeated", repeatedArgument)
    .addOption(new Option("--sort <order>", "what comes first").choices(ENVOY_ORDERS))
    .option("--limit <count>", "how many, up to 500 (default: 50)", countArgument)
    .option("--offset <count>", "how many to skip", offsetArgument)
    .action(async (q: string | undefined, { json, ...filter }) =>
      show({ json }, await (await server()).searchEnvoys({ q, ...filter }), ({ envoys, total }) => {
        if (total === 0) return remark("No envoy matches.");
        printTable(
          ["HOSTNAME", "STATUS", "ADDRESS", "SYSTEM", "TAGS"],
          envoys.map((
            own,
          ) => [own.hostname, own.status, own.ipAddress, own.os, own.tags.join(", ")]),
        );
        remarkOnRest(envoys.length, total);
      })
    );

  verb(noun, "match <target>", {
    does: "List the hosts that a target means",
    example: '"web-*,!tag:canary"',
  })
    .action(async (target: string, options) =>
      show(
        options,
        await (await server()).matchTarget({ target }),
        ({ hostnames }) => print(hostnames.join("\n")),
      )
    );

  verb(noun, "history", { does: "Show the counts over time", example: "--period 7d" })
    .option("--period <duration>", "how far back (default: 24h)", durationArgument)
    .action(async ({ json, period }) =>
      show({ json }, await (await server()).fleetHistory({ period }), ({ samples }) =>
        printTable(
          ["TIME", "TOTAL", "CONVERGED", "DEGRADED", "FAILED", "NO DATA", "OFFLINE"],
          samples.map(({ recorded_at, total, converged, degraded, failed, no_data, offline }) =>
            [recorded_at, total, converged, degraded, failed, no_data, offline].map(String)
          ),
        ))
    );

  verb(noun, "runs", { does: "List the latest runs that changed something or failed" })
    .option("--limit <count>", "how many, up to 100 (default: 20)", countArgument)
    .action(async ({ json, limit }) =>
      show({ json }, await (await server()).recentRuns({ limit }), ({ runs }) => {
        if (runs.length === 0) return remark("No run has changed anything.");
        printTable(
          ["WHEN", "HOSTNAME", "STATUS", "CHANGED", "FAILED"],
          runs.map((
            run,
          ) => [
            relativeTime(run.received_at),
            run.hostname,
            run.status,
            listSome(run.changed, 3),
            listSome(run.failed, 3),
          ]),
        );
      })
    );
}
