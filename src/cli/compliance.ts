import { type Command, Option } from "commander";
import type { ControlStatus, GrcPush } from "../contract/compliance.ts";
import { countArgument, offsetArgument } from "../lib/command_line.ts";
import {
  paint,
  print,
  printFacts,
  printTable,
  relativeTime,
  remark,
  type Span,
  warn,
} from "../lib/terminal.ts";
import { count, listSome } from "../lib/text.ts";
import { addDocumentCommands } from "./compliance_docs.ts";
import { server, show, verb } from "./define.ts";
import { OUTPUT_OPTION, save } from "./saving.ts";

const COLOURS = {
  satisfied: "green",
  not_satisfied: "red",
  waived: "cyan",
  no_evidence: "dim",
} as const;
const STATUSES = Object.keys(COLOURS) as ControlStatus[];
const HEADS = STATUSES.map((status) => status.replace("_", " ").toUpperCase());

export function addComplianceCommands(program: Command): void {
  const noun = program.command("compliance").description("Show controls and keep their evidence");

  verb(noun, "status", { does: "Count each framework's controls by status", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).listFrameworks(), ({ frameworks, warnings }) => {
        warnings.forEach(warn);
        printTable(
          ["FRAMEWORK", "CONTROLS", ...HEADS, "TITLE"],
          frameworks.map((
            { slug, total, counts, title },
          ) => [slug, `${total}`, ...STATUSES.map((own) => `${counts[own]}`), title]),
        );
      })
    );

  verb(noun, "show <framework>", {
    does: "List a framework's controls",
    example: "nist-800-53 --status not_satisfied",
  })
    .addOption(new Option("--status <status>", "only these").choices(STATUSES).conflicts("json"))
    .action(async (slug: string, options) =>
      show(options, await (await server()).getFramework({ slug }), ({ controls, warnings }) => {
        warnings.forEach(warn);
        printTable(
          ["CONTROL", "STATUS", "HOSTS", "TITLE", "EVIDENCE"],
          controls.filter(({ status }) => status === (options.status ?? status)).map((own) => [
            own.id,
            statusSpan(own.status),
            own.scope.hosts > 0 ? `${own.host_counts.satisfied}/${own.scope.hosts}` : "",
            own.title,
            listSome([
              ...[...own.configcrates, ...own.traits]
                .filter(({ passed, failed, unknown }) => passed + failed + unknown > 0).map((
                  { name },
                ) => name),
              ...own.documents?.map(({ filename }) => filename) ?? [],
            ], 3),
          ]),
        );
      })
    );

  verb(noun, "control <framework> <control>", {
    does: "Show a control's evidence, host by host",
    example: "nist-800-53 cm-6",
  })
    .option("--limit <count>", "how many hosts, up to 5000 (default: 100)", countArgument)
    .option("--offset <count>", "how many hosts to pass over", offsetArgument)
    .action(async (slug: string, controlID: string, { json, ...page }) =>
      show({ json }, await (await server()).getControl({ slug, controlID, ...page }), (own) => {
        own.warnings.forEach(warn);
        printFacts({
          Control: `${own.id} ${own.title}`,
          Status: statusSpan(own.status),
          Scope: `${own.scope.hosts} of ${count(own.scope.fleet, "host")}`,
          Documents: own.documents?.map(({ filename }) => filename).join(", "),
        });
        for (const { match, reason, expires, expired } of own.waivers) {
          const end = expires ? `, ${expired ? "expired" : "until"} ${expires}` : "";
          print(`Waiver for ${match.join(", ")}${end}: ${reason}`);
        }
        if (own.hosts.length === 0) return;
        print();
        printTable(
          ["HOSTNAME", "STATUS", "EVIDENCE", "RESULT", "DETAIL"],
          own.hosts.flatMap(({ hostname, status, evidence }) =>
            evidence.map((
              { name, result, detail },
            ) => [hostname, statusSpan(status), name, result, detail])
          ),
        );
      })
    );

  verb(noun, "history <framework>", { does: "List a framework's daily counts", example: "soc2" })
    .option("--days <count>", "how far back (default: 90)", countArgument)
    .action(async (slug: string, { json, days }) =>
      show({ json }, await (await server()).complianceHistory({ slug, days }), ({ history }) => {
        printTable(
          ["DATE", ...HEADS],
          history.map(({ date, counts }) => [date, ...STATUSES.map((own) => `${counts[own]}`)]),
        );
      })
    );

  verb(noun, "report <framework>", { does: "Download a framework's report", example: "soc2" })
    .addOption(new Option("--format <format>", "(default: pdf)").choices(["pdf", "html"]))
    .option(...OUTPUT_OPTION)
    .action(async (slug: string, options) =>
      save(await (await server()).downloadReport({ slug, format: options.format }), options)
    );

  verb(noun, "bundle <framework>", {
    does: "Download a framework's signed audit bundle",
    example: "soc2 --period 6mo",
  })
    .option("--period <period>", "days, or one such as 90d, 6mo or 1y (default: 365d)")
    .option(...OUTPUT_OPTION)
    .action(async (slug: string, options) =>
      save(await (await server()).downloadBundle({ slug, period: options.period }), options)
    );

  verb(noun, "signing-key", { does: "Print the public key that signs audit bundles" })
    .action(async (options) =>
      show(
        options,
        await (await server()).bundleSigningKey(),
        ({ public_key }) => print(public_key),
      )
    );

  verb(noun, "grc", { does: "Show the last push to each GRC platform" })
    .option("--push", "push now, and exit 1 if that fails")
    .action(async (options) => {
      const api = await server();
      const response = await (options.push ? api.pushGrc() : api.listGrcPushes());
      show(options, response, printPushes);
      if (options.push && response.integrations.some(({ error }) => error)) Deno.exitCode = 1;
    });

  addDocumentCommands(noun);
}

function statusSpan(status: ControlStatus): Span {
  return paint(COLOURS[status], status.replace("_", " "));
}

function printPushes({ integrations }: { integrations: GrcPush[] }): void {
  if (integrations.length === 0) return remark("grc.integrations has no platform.");
  printTable(
    ["NAME", "FRAMEWORKS", "DELIVERED", "ERROR"],
    integrations.map((
      own,
    ) => [
      own.name,
      Object.keys(own.frameworks).join(", "),
      relativeTime(own.delivered_at),
      paint("red", own.error),
    ]),
  );
}
