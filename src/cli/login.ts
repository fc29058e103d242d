import { type Command, Option } from "commander";
import { durationArgument, examples, fingerprintArgument } from "../lib/command_line.ts";

export function addLoginCommands(program: Command): void {
  program.command("login")
    .description("Sign in to a server, and save a token for later commands")
    .argument("[url]", "the server (default: the one last signed in to)")
    .option("-u, --username <name>", "who you are")
    .option("--password-stdin", "read the password from standard input")
    .option("--code <code>", "a TOTP or recovery code")
    .addOption(
      new Option("--token-stdin", "save a token made in the console, in place of a password")
        .conflicts(["username", "passwordStdin", "code", "expiresIn"]),
    )
    .option("--ca <file>", "the server's authority: tls/ca in its folder")
    .addOption(
      new Option("--ca-fingerprint <sha256>", "or that authority's fingerprint")
        .argParser(fingerprintArgument).conflicts("ca"),
    )
    .option(
      "--ttl, --expires-in <duration>",
      "how long the token lasts (default: 30d)",
      durationArgument,
    )
    .addHelpText("after", examples("muster login muster.example.org:8443 --ca ca.pem -u ann"))
    .action(async (url: string | undefined, options) => {
      await (await import("./sign_in.ts")).login(url, options);
    });

  program.command("logout")
    .description("Revoke and forget the token that login saved")
    .addHelpText("after", examples("muster logout"))
    .action(async () => await (await import("./sign_in.ts")).logout());
}
