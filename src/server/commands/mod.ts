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
    .addHelpText(
      "after",
      examples("muster server", "VIGO_CONFIG_FILE=/srv/muster/server.yaml muster server"),
    )
    .action(async (options: { example?: boolean; passphraseStdin?: boolean }) => {
      if (!options.example) return (await import("./serve.ts")).serve(options);
      print((await import("../platform/settings/reference.ts")).exampleSettings().trimEnd());
    });

  program.command("database-job", { hidden: true })
    .action(async () => (await import("../platform/database/jobs.ts")).serveJob());
}

function noun(program: Command, name: string): Command {
  return program.commands.find((own) => own.name() === name)!;
}

/** These go under the operator's `backup`, which must have been added. */
export function addBackupReaders(program: Command): void {
  const reading = (usage: string, description: string): Command =>
    noun(program, "backup").command(usage).description(description)
      .option("-i, --identity <file>", "the key that it is encrypted to")
      .option("--endpoint <url>", "for a replica: an S3 server other than Amazon's")
      .option("--region <name>", "for a replica: the bucket's", "us-east-1")
      .option("--at <time>", "for a replica: as it was at an RFC 3339 time")
      .option("--json", "print the outcome as JSON");

  reading("restore <source> <dir>", "Verify a backup or a replica, and make a new folder of it")
    .addHelpText(
      "after",
      examples(
        "muster backup restore muster-backup.tar.gz /srv/muster",
        "muster backup restore s3://acme-backups/muster /srv/muster --identity recovery.key",
      ),
    )
    .action(async (source: string, dir: string, options) =>
      (await import("./restore.ts")).restore(source, dir, options)
    );

  reading("verify <source>", "Check that a backup or a replica can be restored")
    .addHelpText("after", examples("muster backup verify muster-backup.tar.gz"))
    .action(async (source: string, options) =>
      (await import("./restore.ts")).verify(source, options)
    );
}

/** This goes under the operator's `peer`, which must have been added. */
export function addPeerKey(program: Command): void {
  noun(program, "peer").command("key")
    .description("Print the key of the server in this folder, for its peers' settings")
    .addHelpText("after", examples("muster peer key"))
    .action(async () => {
      const { root } = new (await import("../platform/settings/load.ts")).SettingsFile();
      print((await import("../platform/pki/peer_key.ts")).peerKey(root).publicKey);
    });
}

function addressArgument(text: string): string {
  if (parseAddress(text)) return text;
  throw new InvalidArgumentError("Give an address such as :8443 or 127.0.0.1:8443.");
}
