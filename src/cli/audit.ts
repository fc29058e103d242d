import { type Command, InvalidArgumentError } from "commander";
import { countArgument } from "../lib/command_line.ts";
import { paint, print, printTable, remark, warn } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addAuditCommands(program: Command): void {
  const noun = program.command("audit").description("Read and check the audit chain");

  verb(noun, "list", {
    does: "List entries, newest first",
    isDefault: true,
    example: "--since 24h --type config_publish",
  })
    .option("--since <when>", "a duration such as 24h, or an RFC 3339 time")
    .option("--operator <name>", "only this actor's")
    .option("--type <type>", "only this type or event type")
    .option("--before <id>", "only entries older than this one", countArgument)
    .option("--limit <count>", "how many, up to 200 (default: 50)", countArgument)
    .action(async ({ json, ...filter }) =>
      show({ json }, await (await server()).listAudit(filter), ({ events }) => {
        if (events.length === 0) return remark("No entry matches.");
        printTable(
          ["ID", "TIME", "EVENT", "ACTOR", "SUMMARY"],
          events.map((
            own,
          ) => [String(own.id), own.timestamp, own.event_type, own.operator, own.summary]),
        );
      })
    );

  verb(noun, "verify", { does: "Check that no entry was changed or removed. Exits 1 if one was." })
    .action(async (options) => {
      const verdict = await (await server()).verifyAudit();
      show(options, verdict, ({ valid, entry_count, error, head, warnings }) => {
        for (const warning of warnings) warn(warning);
        if (!valid) return print(paint("red", "The chain is broken"), `: ${error}.`);
        print(
          paint("green", "The chain is valid"),
          `: ${count(entry_count, "entry", "entries")}, ending in ${head}.`,
        );
      });
      if (!verdict.valid) Deno.exitCode = 1;
    });

  verb(noun, "verify-bundle <file>", {
    does: "Check a bundle's digests, signature and hash chain, with no server. Exits 1 on a fault.",
    example: "muster-audit-bundle-soc2-20300131.zip --key HEX",
  })
    .option("--key <hex>", 'the signer, as "muster compliance signing-key" prints it', keyArgument)
    .action(async (file: string, options) => {
      const verdict = await (await import("./verify_bundle.ts")).verifyBundle(file, options.key);
      show(options, verdict, ({ valid, problems, manifest, key_checked }) => {
        for (const warning of manifest?.warnings ?? []) {
          warn(warning);
        }
        if (!valid || !manifest) {
          return print(paint("red", "The bundle is not valid"), `:\n  ${problems.join("\n  ")}`);
        }
        const { framework, generated_at, artifacts, audit_chain, public_key } = manifest;
        print(
          paint("green", "The bundle is valid"),
          `: ${framework} at ${generated_at}, with ${count(artifacts.length, "file")} and ` +
            `${
              count(audit_chain.entries, "audit entry", "audit entries")
            }, signed by ${public_key}.`,
        );
        if (!key_checked) remark("Anyone can sign a bundle. To know whose it is, give --key.");
      });
      if (!verdict.valid) Deno.exitCode = 1;
    });
}

function keyArgument(text: string): string {
  if (/^[0-9a-f]{64}$/i.test(text.trim())) return text.trim().toLowerCase();
  throw new InvalidArgumentError("Give 64 hexadecimal digits.");
}
