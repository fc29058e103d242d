/** The `muster-envoy` executable, which carries none of the server's code. */
import { runCommandLine } from "../lib/command_line.ts";
import { thisExecutable } from "../lib/executable.ts";
import { envoyArguments, envoyCommands } from "./commands/mod.ts";

runCommandLine(envoyCommands(), envoyArguments(thisExecutable().name));
