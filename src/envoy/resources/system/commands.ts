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
  return inTurn(
    commands.map((command) => async () => outputOf(await programs.run(command, { timeoutMs }))),
  );
}

/** An `apply` that takes those steps that are there, stops at a failure, and joins their output. */
export function inTurn(steps: readonly (Change["apply"] | undefined)[]): Change["apply"] {
  return async () => {
    const outputs: (string | void)[] = [];
    for (const step of steps) outputs.push(await step?.());
    return outputs.filter(Boolean).join("\n");
  };
}

/** The failure of a type of resource that only Linux has. */
export function requireLinuxFor(type: string): void {
  if (Deno.build.os !== "linux") {
    throw new Error(`${type} resources do not work on ${Deno.build.os}`);
  }
}

export function refuseOnWindows(type: string): void {
  if (Deno.build.os === "windows") requireLinuxFor(type);
}

/** One change of those that are there. Its action is the first one's, unless given. */
export function combined(
  changes: readonly (Change | undefined | false)[],
  action?: Change["action"],
): Change | undefined {
  const all = changes.filter((change) => typeof change === "object");
  return all[0] && {
    action: action ?? all[0].action,
    summary: all.map(({ summary }) => summary).join("; "),
    diff: all.map(({ diff }) => diff ?? "").join("") || undefined,
    apply: inTurn(all.map(({ apply }) => apply)),
  };
}
