import type { Command } from "commander";
import type { Finding, QueryAnswer } from "../contract/query.ts";
import { examples } from "../lib/command_line.ts";
import { paint, printTable, relativeTime, remark, type Span } from "../lib/terminal.ts";
import { server, show } from "./define.ts";
import { secondsArgument } from "./run_options.ts";

export function addQueryCommand(program: Command): void {
  program.command("query <target> <trait_path>")
    .description("Have hosts collect a trait afresh. Exits 1 if a connected one does not answer.")
    .option("--timeout <duration>", "seconds, or such as 1m (default: 10)", secondsArgument)
    .option("--json", "print the server's response as JSON")
    .addHelpText("after", examples("muster query 'web-*' kernel.release"))
    .action(async (target, traitPath, { json, timeout }) => {
      const answer = await (await server()).liveQuery({ target, traitPath, timeout });
      show({ json }, answer, printAnswer);
      if (answer.counts.timedOut > 0) Deno.exitCode = 1;
    });
}

function printAnswer({ responded, offline, timedOut, counts }: QueryAnswer): void {
  printTable(["HOSTNAME", "VALUE", ""], [
    ...responded.map((own) => [own.hostname, valueOf(own), paint("red", own.error ?? "")]),
    ...offline.map((own) => [
      own.hostname,
      valueOf(own),
      paint("yellow", `offline; last reported ${relativeTime(own.collectedAt)}`),
    ]),
    ...timedOut.map(({ hostname }) => [hostname, "", paint("red", "no answer in time")]),
  ]);
  remark(`${counts.responded} answered, ${counts.offline} offline, ${counts.timedOut} timed out.`);
}

function valueOf({ found, value }: Finding): Span {
  if (!found) return paint("dim", "(not found)");
  return typeof value === "string" ? value : JSON.stringify(value);
}
