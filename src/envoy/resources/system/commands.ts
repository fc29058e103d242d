import type { Change } from "../provider.ts";
import { outputOf, type Programs } from "./programs.ts";

/** A program and its arguments. */
export type Command = readonly string[];

/** An `apply` that runs commands in turn, stops at a failure, and gives their output. */
export function running(
  programs: Programs,
  commands: readonly Command[],
  timeoutMs?: number,
): Change["apply"] {
  return async () => {
    const outputs: string[] = [];
    for (const command of commands) {
      outputs.push(outputOf(await programs.run(command, { timeoutMs })));
    }
    return outputs.filter(Boolean).join("\n");
  };
}

/** The failure of a type of resource that only Linux has. */
export function requireLinuxFor(type: string): void {
  if (Deno.build.os !== "linux") {
    throw new Error(`${type} resources do not work on ${Deno.build.os}`);
  }
}
