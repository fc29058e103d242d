import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { examples } from "../lib/command_line.ts";
import { formatBytes } from "../lib/bytes.ts";
import { MusterError } from "../lib/errors.ts";
import { paint, print, printFacts, printTable, relativeTime, remark } from "../lib/terminal.ts";
import { server, show, verb } from "./define.ts";
import { save } from "./saving.ts";

const RECIPIENT = ["--recipient <age1...>", "encrypt it to this age recipient"] as const;

export function addBackupCommands(program: Command): void {
  const noun = program.command("backup").description("Back the server up, and restore it");

  verb(noun, "status", { does: "List the snapshots, and show the replica", isDefault: true })
    .action(async (options) =>
      show(options, await (await server()).backupStatus(), ({ snapshots, replica }) => {
        printFacts({
          Replica: replica?.url ?? "none; see backup.url",
          Lag: replica && `at most ${replica.lag_seconds}s`,
          Files: replica && `${replica.files}, current ${relativeTime(replica.files_synced_at)}`,
          Problem: replica?.problem && paint("red", replica.problem),
        });
        if (snapshots.length === 0) return remark("There is no snapshot.");
        print();
        printTable(
          ["SNAPSHOT", "SIZE", "MADE"],
          snapshots.map((own) => [own.path, formatBytes(own.size), relativeTime(own.created_at)]),
        );
      })
    );

  verb(noun, "snapshot", { does: "Write a backup on the server, and print its path" })
    .option(...RECIPIENT)
    .action(async ({ recipient, ...options }) =>
      show(options, await (await server()).createSnapshot({ recipient }), ({ path }) => print(path))
    );

  verb(noun, "download [file]", { does: "Fetch a new backup", example: "muster-backup.tar.gz" })
    .option(...RECIPIENT)
    .option("-o, --output <file>", 'another way to name the file; "-" is standard output')
    .action(async (file: string | undefined, { recipient, output, ...options }) => {
      if ((file ?? output) === "-") {
        return await save(await (await server()).downloadBackup({ recipient }), { output: "-" });
      }
      const path = resolve(file ?? output ?? `muster-backup.tar.gz${recipient ? ".age" : ""}`);
      if (existsSync(path)) throw new MusterError("conflict", `${path} is there already`);
      const { body } = await (await server()).downloadBackup({ recipient });
      const size = await (await import("../lib/byte_streams.ts")).saveWhole(path, body!);
      show(options, { path, size }, () => print(`Wrote ${path}, ${formatBytes(size)}.`));
      if (!recipient) remark("It holds every key of the fleet, and is not encrypted.");
    });

  noun.command("keygen <file>")
    .description("Make a recovery key in a file, and print its recipient")
    .addHelpText("after", examples("muster backup keygen recovery.key"))
    .action(async (file: string) => {
      const { identity, recipient } = await (await import("../lib/age.ts")).newIdentity();
      const { writeNew } = await import("../lib/atomic_file.ts");
      writeNew(file, `# public key: ${recipient}\n${identity}\n`);
      print(recipient);
      remark(`Keep ${file} away from the server. Nothing encrypted to it opens without it.`);
    });
}
