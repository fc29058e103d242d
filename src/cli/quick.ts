/**
 * A second, small script in the self-extracting `muster`, for the commands that an operator waits
 * on. Loading the server's code, only to leave it unused, would take longer than a task does.
 */
import { Command } from "commander";
import { runCommandLine } from "../lib/command_line.ts";
import { VERSION } from "../lib/version.ts";
import { addQueryCommand } from "./query.ts";
import { addTaskCommands } from "./task.ts";
import { addWorkflowCommands } from "./workflow.ts";

// The launcher, in scripts/packaging/, sends just these commands here.
const program = new Command("muster").version(VERSION);
addTaskCommands(program);
addWorkflowCommands(program);
addQueryCommand(program);
runCommandLine(program);
