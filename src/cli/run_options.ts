/** The arguments that the commands for tasks, workflows and queries have in common. */
import { InvalidArgumentError } from "commander";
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

/** Reads `90` or `1m30s` as seconds. */
export function secondsArgument(text: string): number {
  const ms = /^\d{1,9}$/.test(text) ? Number(text) * SECOND : parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("Give seconds, or a duration such as 5m.");
  return Math.ceil(ms / SECOND);
}
