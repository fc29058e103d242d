/** The `muster-envoy` executable, which carries none of the server's code. */
import { Command } from "commander";
import { runCommandLine } from "../lib/command_line.ts";
import { thisExecutable } from "../lib/executable.ts";
import { VERSION } from "../lib/version.ts";
import { defineEnvoyCommands, envoyArguments } from "./commands/mod.ts";

const { name } = thisExecutable();
const program = defineEnvoyCommands(new Command("muster-envoy").version(VERSION));
runCommandLine(program, envoyArguments(name));
