/** The commands that work on a server's folder. Each loads its code only when it is run. */
import { type Command, InvalidArgumentError } from "commander";
import { parseAddress } from "../../lib/address.ts";
import { examples } from "../../lib/command_line.ts";
import { print } from "../../lib/terminal.ts";
import type { AdminChoices } from "./first_admin.ts";
import type { StarterChoices } from "./starter.ts";

export function addServerCommands(program: Command): void {
  program.command("init")
    .description("Set up a server's folder. It overwrites nothing.")
    .argument("[dir]", "the folder", ".")
    .option("--hostname <name>", "the name or address that hosts will dial")
    .option("--api-listen <address>", "where the API listens (default: :8443)", addressArgument)
    .option("--grpc-listen <address>", "where envoys connect (default: :1530)", addressArgument)
    .option("--admin <name>", "make the first admin, asking for a password")
    .option("--password-stdin", "read that password from standard input")
    .addHelpText("after", examples("muster init /srv/muster --hostname muster.example.org"))
    .action(async (dir: string, choices: StarterChoices & AdminChoices) => {
      await (await import("./init.ts")).init(dir, choices);
    });

  program.command("server")
    .description("Run the server whose server.yaml is here, or is named by VIGO_CONFIG_FILE")
    .option("--example", "print a server.yaml with every key and its default, and stop")
    .option("--passphrase-stdin", "unlock the secrets with a passphrase from standard input")
    .addHelpText("after", examples("VIGO_CONFIG_FILE=/srv/muster/server.yaml muster server"))
    .action(async (options: { example?: boolean; passphraseStdin?: boolean }) => {
      if (!options.example) return (await import("./serve.ts")).serve(options);
      print((await import("../platform/settings/reference.ts")).exampleSettings().trimEnd());
    });
}

function addressArgument(text: string): string {
  if (parseAddress(text)) return text;
  throw new InvalidArgumentError("Give an address such as :8443 or 127.0.0.1:8443.");
}
