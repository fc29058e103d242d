import { type Command, Option } from "commander";
import type { FolderKind } from "../../contract/swarm_sync.ts";
import { durationArgument } from "../../lib/command_line.ts";
import { printing, type State, verb } from "./define.ts";

const code = () => import("../sync/commands.ts");

export function addFolders(envoy: Command, state: State): void {
  const longdrawer = envoy.command("longdrawer")
    .description("~/longdrawer, the same on each host that has your puddle");
  addShared(longdrawer, "longdrawer", state);
  const lockbox = envoy.command("lockbox").description("~/lockbox, synced and kept encrypted");
  verb(lockbox, "unlock", "Decrypt it into ~/lockbox", "--for 30m")
    .option("--passphrase-stdin", "read your puddle's passphrase from standard input")
    .option("--for <duration>", "how long it stays unlocked", durationArgument, "8h")
    .action(async (options) => (await code()).unlock(await state(), options));
  verb(lockbox, "lock", "Encrypt your last changes, and remove ~/lockbox")
    .action(async () => (await code()).lock());
  addShared(lockbox, "lockbox", state);
  envoy.command("sync-keeper <user> <kinds...>", { hidden: true })
    .action(async (user, kinds) =>
      (await import("../sync/keeper.ts")).runKeeper(await state(), user, kinds)
    );
}

function addShared(noun: Command, kind: FolderKind, state: State): void {
  printing(verb(noun, "status", "Show its state, your other hosts, conflicts and problems"))
    .action(async (options) => (await code()).status(await state(), kind, options));
  printing(verb(noun, "trash", "List the files that were replaced or deleted"))
    .action(async (options) => (await code()).trash(await state(), kind, options));
  verb(noun, "restore <path>", "Bring a file or a folder back from the trash", "notes/plan.txt")
    .option("--id <id>", "which version, from trash (default: the last)")
    .action(async (path, { id }) => (await code()).restore(await state(), kind, { path, id }));
  verb(noun, "resume", "Go on after the folder, or most of it, has disappeared", "--refetch")
    .addOption(new Option("--refetch", "fetch what is missing again").conflicts("delete"))
    .option("--delete", "delete what is missing on your other hosts too")
    .action(async (options, self: Command) => {
      if (!options.refetch && !options.delete) self.error("error: give --refetch or --delete");
      await (await code()).resume(await state(), kind, options.delete ? "delete" : "forget");
    });
}
