import type { Command } from "commander";
import { countArgument, durationArgument } from "../lib/command_line.ts";
import { misuse } from "../lib/prompts.ts";
import { paint, print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addEnrollTokenCommands(program: Command): void {
  const noun = program.command("enroll-token").description("Let hosts join the fleet");

  verb(noun, "create", {
    does: "Print a new token, and on standard error the line that enrols a host with it",
    example: '--pattern "web-*" --uses 20 --ttl 1h',
  })
    .option("--pattern <glob>", "the hostnames that may use it")
    .option("--expires-in, --ttl <duration>", "how long it lasts", durationArgument, "24h")
    .option(
      "--uses <count>",
      "how many hosts may use it; more than 1 needs --pattern",
      countArgument,
      1,
    )
    .option("--replace", "let a host take a hostname from the envoy that has it")
    .action(async ({ json, ...request }) => {
      if (request.uses > 1 && !request.pattern) throw misuse("--uses above 1 needs a --pattern.");
      const created = await (await server()).createEnrollToken(request);
      show({ json }, created, ({ token, command, uses, expires_at, ca_fingerprint }) => {
        print(token);
        remark(
          `\nIt is good for ${count(uses, "host")}, until ${expires_at}. On the host, as root:\n`,
        );
        remark(paint("bold", command));
        remark(
          paint(
            "dim",
            `\nWhere the envoy is installed already: --ca-fingerprint ${ca_fingerprint}`,
          ),
        );
      });
    });

  verb(noun, "list", { does: "List the tokens that can still be used", isDefault: true }).action(
    async (options) =>
      show(options, await (await server()).listEnrollTokens(), ({ tokens }) => {
        if (tokens.length === 0) return remark("No enrolment token can be used now.");
        printTable(
          ["ID", "PATTERN", "USES LEFT", "REPLACES", "EXPIRES", "CREATED BY"],
          tokens.map((token) => [
            token.id,
            token.pattern,
            `${token.uses_left} of ${token.uses}`,
            token.replace ? "yes" : "no",
            relativeTime(token.expires_at),
            token.created_by,
          ]),
        );
      }),
  );

  verb(noun, "revoke <id>", { does: "Revoke a token. Hosts that used it stay.", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).revokeEnrollToken({ id }), () => print("Revoked."))
    );
}
