/** The arguments that the commands for tasks, workflows and queries have in common. */
import { InvalidArgumentError } from "commander";
import { timeoutArgument } from "../lib/command_line.ts";
import { parseDuration, SECOND } from "../lib/duration.ts";

/** The label of what the command line starts, unless `--operator` gives another. */
export const OPERATOR: string = Deno.env.get("SUDO_USER") || Deno.env.get("USER") || "cli";

/** Reads `--param name=value` into those before it. */
export function paramArgument(text: string, earlier: object = {}): object {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Give NAME=VALUE.");
  const before = Object.hasOwn(earlier, name) ? [Reflect.get(earlier, name)].flat() : undefined;
  return { ...earlier, [name]: before ? [...before, value] : value };
}

/** Reads a `--timeout` for a route that takes whole seconds. */
export function secondsArgument(text: string): number {
  return text === "0" ? 0 : Math.ceil(parseDuration(timeoutArgument(text))! / SECOND);
}
