/** The `muster` executable: the server, the CLI, and, when called `muster-envoy`, the envoy. */
import { Command } from "commander";
import { addDoctorCommand } from "./src/cli/doctor.ts";
import { addOperatorCommands } from "./src/cli/mod.ts";
import { REMOTE_HELPER } from "./src/contract/swarm_names.ts";
import { defineEnvoyCommands, envoyArguments } from "./src/envoy/commands/mod.ts";
import { runCommandLine } from "./src/lib/command_line.ts";
import { thisExecutable } from "./src/lib/executable.ts";
import { VERSION } from "./src/lib/version.ts";
import { addFolderCommands, addServerCommands } from "./src/server/commands/mod.ts";

const { name } = thisExecutable();
const asEnvoy = name === "muster-envoy" || name === REMOTE_HELPER;
const program = new Command(asEnvoy ? "muster-envoy" : "muster").version(VERSION);
if (asEnvoy) defineEnvoyCommands(program);
else {
  program.description("Keeps a fleet of hosts in the state that you declare");
  addServerCommands(program);
  addOperatorCommands(
    program,
    async (root) => (await import("./src/server/commands/offline_secrets.ts")).offlineSecrets(root),
    async (...about) =>
      (await import("./src/server/commands/offline_ops_puddle.ts")).offlineOpsPuddle(...about),
  );
  addFolderCommands(program);
  addDoctorCommand(
    program,
    async (...about) =>
      (await import("./src/server/commands/offline_doctor.ts")).offlineDoctor(...about),
  );
  defineEnvoyCommands(program.command("envoy"));
}
runCommandLine(program, envoyArguments(name));
