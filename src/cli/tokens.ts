import type { Command } from "commander";
import { durationArgument } from "../lib/command_line.ts";
import { print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";

export function addTokensCommands(program: Command): void {
  const noun = program.command("tokens").description(
    "Manage API tokens, which have their owner's role",
  );

  verb(noun, "create <name>", { does: "Print a new token, this once", example: "ci --user deploy" })
    .option("--user <user>", "its owner, whom the local admin must name")
    .option("--ttl, --expires-in <duration>", "how long it lasts (default: 90d)", durationArgument)
    .action(async (name: string, options) => {
      const { user, expiresIn: expires_in } = options;
      show(
        options,
        await (await server()).createApiToken({ name, user, expires_in }),
        (created) => {
          print(created.token);
          remark(`It acts as ${created.user} until ${created.expires_at}.`);
        },
      );
    });

  verb(noun, "list", { does: "List your tokens; for the local admin, everyone's", isDefault: true })
    .option("--user <user>", "that user's instead, for an admin")
    .action(async (options) => {
      const api = await server();
      const listed = options.user ? api.listUserTokens({ id: options.user }) : api.listApiTokens();
      show(options, await listed, ({ tokens }) => {
        if (tokens.length === 0) return remark("No tokens.");
        printTable(
          ["ID", "NAME", "USER", "EXPIRES"],
          tokens.map((token) => [token.id, token.name, token.user, relativeTime(token.expires_at)]),
        );
      });
    });

  verb(noun, "revoke <id>", { does: "Revoke a token", example: "ID" })
    .option("--user <user>", "whose it is, for an admin")
    .action(async (id: string, options) => {
      const api = await server();
      const revoked = options.user
        ? api.revokeUserToken({ id: options.user, token: id })
        : api.revokeApiToken({ id });
      show(options, await revoked, () => print("Revoked."));
    });
}
