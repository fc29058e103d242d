/** The `users` commands about passwords, TOTP and sessions. */
import type { Command } from "commander";
import { askSecret, confirm, misuse, newSecret, readStdin } from "../lib/prompts.ts";
import { print, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { count } from "../lib/text.ts";
import { server, show, verb } from "./define.ts";

export function addCredentialCommands(users: Command): void {
  verb(users, "change-password", { does: "Change your own password" })
    .option("--password-stdin", "read the current and the new password, a line each")
    .action(async (options) => {
      const api = await server();
      const flag = { name: "--password-stdin" };
      const [current_password, new_password] = options.passwordStdin
        ? (await readStdin()).split(/\r?\n/)
        : [await askSecret("current password", flag), await newSecret("password", flag)];
      if (!current_password || !new_password) throw misuse("Give two lines: current, then new.");
      const changed = await api.changePassword({ current_password, new_password });
      show(options, changed, () => print("Changed. Your sessions have ended."));
    });

  verb(users, "reset-password <user>", {
    does: "Set a user's password, and end their sessions",
    example: "ann",
  })
    .option("--password-stdin", "read the password from standard input")
    .option("--revoke-tokens", "revoke their API tokens too")
    .action(async (id: string, options) => {
      const api = await server();
      const flag = { name: "--password-stdin", given: options.passwordStdin };
      const password = await newSecret("password", flag);
      const reset = await api.resetPassword({ id, password, revoke_tokens: options.revokeTokens });
      show(options, reset, ({ tokens_revoked }) => {
        const more = options.revokeTokens ? `, and revoked ${count(tokens_revoked, "token")}` : "";
        print(`Reset the password of ${id}${more}.`);
      });
    });

  verb(users, "sessions", { does: "List where you are signed in" }).action(async (options) =>
    show(options, await (await server()).listSessions(), ({ sessions }) => {
      if (sessions.length === 0) return remark("No sessions.");
      printTable(
        ["ID", "FROM", "ACTIVE", "BROWSER"],
        sessions.map((own) => [own.id, own.source, relativeTime(own.active_at), own.user_agent]),
      );
    })
  );

  verb(users, "end-session <id>", { does: "End one of your sessions", example: "ID" })
    .action(async (id: string, options) =>
      show(options, await (await server()).endSession({ id }), () => print("Ended."))
    );

  verb(users, "totp-setup", { does: "Print a QR code for your authenticator app" })
    .action(async (options) => {
      const { renderUnicodeCompact } = await import("uqr");
      show(options, await (await server()).setUpTotp(), ({ url }) => {
        if (Deno.stderr.isTerminal()) remark(renderUnicodeCompact(url, { border: 2 }));
        print(url);
        remark('It counts once you have run "muster users totp-confirm CODE".');
      });
    });

  verb(users, "totp-confirm <code>", { does: "Turn TOTP on", example: "123456" })
    .action(async (code: string, options) =>
      show(options, await (await server()).confirmTotp({ code }), ({ recovery_codes }) => {
        remark("TOTP is on. Keep these recovery codes safe; each works once:");
        print(recovery_codes.join("\n"));
      })
    );

  verb(users, "totp-disable <code>", { does: "Turn TOTP off", example: "123456" })
    .action(async (code: string, options) =>
      show(options, await (await server()).disableTotp({ code }), () => print("TOTP is off."))
    );

  verb(users, "totp-reset <user>", {
    does: "Turn TOTP off for a user who has lost their codes",
    example: "ann --yes",
  })
    .option("-y, --yes", "do not ask")
    .action(async (id: string, options) => {
      await confirm(`Let ${id} sign in with a password alone?`, options);
      show(
        options,
        await (await server()).resetTotp({ id }),
        () => print(`TOTP is off for ${id}.`),
      );
    });
}
