/** The `muster` executable: the server, the CLI, and, when called `muster-envoy`, the envoy. */
import { REMOTE_HELPER } from "./src/contract/swarm_names.ts";
import { runCommandLine } from "./src/lib/command_line.ts";
import { thisExecutable } from "./src/lib/executable.ts";
import { musterCommands } from "./src/main/commands.ts";

const { name } = thisExecutable();
if (name === "muster-envoy" || name === REMOTE_HELPER) void import("./src/envoy/main.ts");
else void musterCommands(Deno.args[0]).then((program) => runCommandLine(program));
