/** The `muster` executable: the server, the CLI, and, when called `muster-envoy`, the envoy. */
import { REMOTE_HELPER } from "./src/contract/swarm_names.ts";
import { envoyArguments, envoyCommands } from "./src/envoy/commands/mod.ts";
import { runCommandLine } from "./src/lib/command_line.ts";
import { thisExecutable } from "./src/lib/executable.ts";
import { musterCommands } from "./src/main/commands.ts";

const { name } = thisExecutable();
const asEnvoy = name === "muster-envoy" || name === REMOTE_HELPER;
runCommandLine(asEnvoy ? envoyCommands() : musterCommands(), envoyArguments(name));
