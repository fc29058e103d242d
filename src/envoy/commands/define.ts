/** What the commands of the swarm's users have in common. */
import type { Command } from "commander";
import { addVerb } from "../../lib/command_line.ts";
import type { StateFolder } from "../state/folder.ts";

export type State = () => Promise<StateFolder>;

export function verb(noun: Command, usage: string, does: string, example?: string): Command {
  return addVerb(noun, usage, { does, example });
}

export function printing(command: Command): Command {
  return command.option("--json", "print it as JSON");
}
