/**
 * A second, small script in the self-extracting `muster`, whose launcher sends it these commands.
 * Loading the server's code, only to leave it unused, would add a tenth to their time.
 */
import { runCommandLine } from "../lib/command_line.ts";
import { API_GROUPS, programOf } from "./mod.ts";

void programOf(API_GROUPS, Deno.args[0]).then((program) => runCommandLine(program));
