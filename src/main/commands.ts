import { Command } from "commander";
import { addDoctorCommand } from "../cli/doctor.ts";
import { addOperatorCommands } from "../cli/mod.ts";
import { defineEnvoyCommands } from "../envoy/commands/mod.ts";
import { addCompletionCommand } from "../lib/command_line.ts";
import { VERSION } from "../lib/version.ts";
import { addFolderCommands, addServerCommands } from "../server/commands/mod.ts";

/** Every command of `muster`: the server's, the operator's and the envoy's. */
export function musterCommands(): Command {
  const program = new Command("muster").version(VERSION)
    .description("Keeps a fleet of hosts in the state that you declare");
  addServerCommands(program);
  addOperatorCommands(
    program,
    async (root) => (await import("../server/commands/offline_secrets.ts")).offlineSecrets(root),
    async (...about) =>
      (await import("../server/commands/offline_ops_puddle.ts")).offlineOpsPuddle(...about),
  );
  addFolderCommands(program);
  addDoctorCommand(
    program,
    async (...about) =>
      (await import("../server/commands/offline_doctor.ts")).offlineDoctor(...about),
  );
  defineEnvoyCommands(program.command("envoy"));
  return addCompletionCommand(program);
}
