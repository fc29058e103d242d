import type { Command } from "commander";
import type { RiskScore } from "../contract/risk.ts";
import { countArgument } from "../lib/command_line.ts";
import { paint, print, printFacts, printJson, printTable, type Span } from "../lib/terminal.ts";
import { count, listSome } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";
import { OUTPUT_OPTION, save } from "./saving.ts";

const COLOURS = {
  low: "green",
  medium: "cyan",
  high: "yellow",
  critical: "red",
  unscored: "dim",
} as const;

export function addRiskCommands(program: Command): void {
  const noun = program.command("risk").description("Show risk scores, and what they are for");

  verb(noun, "fleet", { does: "Show the fleet's risk, and its worst hosts", isDefault: true })
    .option("--limit <count>", "how many hosts (default: 10)", countArgument)
    .action(async ({ json, limit }) =>
      show({ json }, await (await server()).fleetRisk({ limit }), (own) => {
        print(`${own.scored_envoys} of ${count(own.total_envoys, "host")} scored.`);
        if (own.scored_envoys === 0) return;
        const levels = Object.entries(own.distribution).map(([level, hosts]) =>
          `${hosts} ${level}`
        );
        print(
          `The average is ${own.avg_score} and the highest ${own.max_score}: ${
            levels.join(", ")
          }.\n`,
        );
        printTable(
          ["HOSTNAME", "SCORE", "LEVEL", "FACTORS"],
          own.top_risks.map((
            host,
          ) => [
            host.hostname,
            `${host.score}`,
            levelSpan(host),
            listSome(host.factors.map(({ name }) => name)),
          ]),
        );
      })
    );

  verb(noun, "show <envoy>", { does: "Show what each point of a host is for", example: "web-1" })
    .action(async (envoyID: string, options) =>
      show(options, await (await server()).envoyRisk({ envoyID }), (own) => {
        printFacts({
          "Host": own.hostname,
          "Score": own.score?.toString(),
          "Level": levelSpan(own),
          "Not measured": own.unmeasured.join(", "),
        });
        if (own.factors.length === 0) return;
        print();
        printTable(
          ["POINTS", "FACTOR", "DETAIL"],
          own.factors.map(({ points, name, detail }) => [`${points}`, name, detail]),
        );
      })
    );

  verb(noun, "history", { does: "List the fleet's daily risk", example: "--days 30" })
    .option("--days <count>", "how far back, up to 365 (default: 90)", countArgument)
    .action(async ({ json, days }) =>
      show({ json }, await (await server()).riskHistory({ days }), ({ history }) => {
        printTable(
          ["DATE", "SCORED", "AVERAGE", "HIGHEST", "HIGH", "CRITICAL"],
          history.map(({ date, scored_envoys, avg_score, max_score, distribution }) =>
            [date, scored_envoys, avg_score, max_score, distribution.high, distribution.critical]
              .map((cell) => `${cell ?? ""}`)
          ),
        );
      })
    );

  verb(noun, "insurance", { does: "Save the report for an insurer, as a page to print" })
    .option(...OUTPUT_OPTION)
    .action(async (options) => {
      const api = await server();
      if (options.json && !options.output) printJson(await api.insuranceReport());
      else await save(await api.insurancePage({ download: true }), options);
    });
}

function levelSpan({ level }: RiskScore): Span {
  return paint(COLOURS[level], level);
}
