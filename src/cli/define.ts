/** What the operator's commands have in common. */
import type { Command } from "commander";
import type { Client } from "../client/client.ts";
import { addVerb, commandsBelow, pathOf } from "../lib/command_line.ts";
import { misuse } from "../lib/prompts.ts";
import { printJson, remark } from "../lib/terminal.ts";

export interface JsonOption {
  json?: boolean;
}

/** Adds a command that prints data, with `--json` and an example. `usage` is `show <envoy>`. */
export function verb(
  noun: Command,
  usage: string,
  about: { does: string; example?: string; isDefault?: boolean },
): Command {
  if (about.isDefault) noun.hook("preSubcommand", refuseUnknown);
  return addVerb(noun, usage, about).option("--json", "print the server's response as JSON");
}

/** A misspelt command would otherwise be reported as one argument too many for the default. */
function refuseUnknown(noun: Command, chosen: Command): Promise<never> | undefined {
  const [word] = noun.args;
  if (!word || word.startsWith("-") || [chosen.name(), ...chosen.aliases()].includes(word)) return;
  if (chosen.registeredArguments.length > 0 || word === "help") return;
  return import("../lib/suggest.ts").then(({ didYouMean }) => {
    const names = commandsBelow(noun).map((own) => own.name());
    throw misuse(`${pathOf(noun)} has no command "${word}"${didYouMean(word, names)}`);
  });
}

/** The client, loaded only by commands that talk to a server. */
export async function server(): Promise<Client> {
  const [{ lazyClient }, { findConnection }] = await Promise.all([
    import("../client/lazy_client.ts"),
    import("./server_access.ts"),
  ]);
  return lazyClient(findConnection());
}

/** Prints a response unchanged under `--json`, and otherwise as `forPeople` does. */
export function show<T>({ json }: JsonOption, response: T, forPeople: (response: T) => void): void {
  if (json) printJson(response);
  else forPeople(response);
}

/** Follows a list that may be one page of many. */
export function remarkOnRest(shown: number, total: number): void {
  if (shown < total) remark(`These are ${shown} of ${total}. See --limit.`);
}
