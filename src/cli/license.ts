import type { Command } from "commander";
import { countArgument, examples } from "../lib/command_line.ts";
import { paint, printFacts, warn } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

const STAGES = [
  paint("green", "valid"),
  paint("yellow", "ends within 30 days"),
  paint("yellow", "at its cap: no new host can enrol"),
  paint("red", "expired: no new host can enrol"),
];

export function addLicenseCommands(program: Command): void {
  const noun = program.command("license").description("See the licence, or issue one");

  verb(noun, "show", { does: "Show the licence, and how much of it is used", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).getLicense(), (status) => {
        const { license, active_envoys, max_envoys, expires_at, days_remaining } = status;
        printFacts({
          Stage: STAGES[status.stage],
          Tier: license.tier ?? "free",
          Envoys: `${active_envoys}${max_envoys > 0 ? ` of ${max_envoys}` : ", with no cap"}`,
          Customer: license.customer_name,
          Licence: license.license_id,
          Expires: expires_at && `${expires_at} (${count(days_remaining, "day")} left)`,
          Machine: status.machine_fingerprint,
        });
        for (const problem of status.problems) warn(problem);
      })
    );

  noun.command("keygen <file>")
    .description("Make an issuer's key in a file, and print its public half for issuer.pub")
    .addHelpText("after", examples("muster license keygen issuer.key > issuer.pub"))
    .action(async (file: string) => (await import("./license_issue.ts")).makeIssuerKey(file));

  noun.command("issue")
    .description("Print a signed licence. It needs no server.")
    .addHelpText(
      "after",
      examples("muster license issue --key issuer.key --customer Acme --expires 2030-01-31"),
    )
    .requiredOption("--key <file>", "the issuer's key")
    .requiredOption("--customer <name>", "whom it is for")
    .requiredOption("--expires <date>", "its last day, such as 2030-01-31")
    .option("--customer-id <id>", "their number with the issuer")
    .option("--tier <tier>", "free, standard, growth or enterprise", "standard")
    .option("--max-envoys <count>", "the cap (default: none)", countArgument)
    .option("--machine <fingerprint>", 'make it good on one server, as "muster license" names it')
    .action(async (options) => (await import("./license_issue.ts")).issue(options));
}
