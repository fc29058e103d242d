/** What the commands of the swarm's users have in common. */
import type { Command } from "commander";
import { examples } from "../../lib/command_line.ts";
import type { StateFolder } from "../state/folder.ts";

export type State = () => Promise<StateFolder>;

export function verb(noun: Command, usage: string, does: string, example = ""): Command {
  const words = [usage.split(" ")[0], example];
  for (let own = noun; own.parent && own.name() !== "envoy"; own = own.parent) {
    words.unshift(own.name());
  }
  const line = `muster-envoy ${words.join(" ")}`.trimEnd();
  return noun.command(usage).description(does).addHelpText("after", examples(line));
}

export function printing(command: Command): Command {
  return command.option("--json", "print it as JSON");
}
