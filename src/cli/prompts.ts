import { text } from "node:stream/consumers";
import process from "node:process";
import { CommanderError } from "commander";
import { MusterError } from "../lib/errors.ts";
import { paint, remark } from "../lib/terminal.ts";

export function interactive(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** Returns if the operator agrees, or gave `--yes`. With nobody to ask, that flag is required. */
export async function confirm(question: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!interactive()) throw misuse(`${question} Add --yes to confirm.`);
  const prompts = await import("@clack/prompts");
  const answer = await prompts.confirm({
    message: question,
    initialValue: false,
    output: process.stderr,
  });
  if (answer !== true) throw cancelled();
}

/** A new password: from standard input under `flag`, or typed twice. */
export async function newSecret(
  noun: string,
  flag: { name: string; given?: boolean },
): Promise<string> {
  if (flag.given) return (await text(process.stdin)).replace(/\r?\n$/, "");
  if (!interactive()) {
    throw misuse(`There is no terminal to ask on. Give the ${noun} with ${flag.name}.`);
  }
  const prompts = await import("@clack/prompts");
  const ask = async (message: string): Promise<string> => {
    const answer = await prompts.password({ message, output: process.stderr });
    if (typeof answer !== "string") throw cancelled();
    return answer;
  };
  const first = await ask(`New ${noun}`);
  if (await ask("Once more") !== first) throw new MusterError("invalid", `the two ${noun}s differ`);
  return first;
}

/** Prints what is wrong with how a command was called, and gives the error that exits with 2. */
export function misuse(message: string): CommanderError {
  remark(paint("red", "error: "), message);
  return new CommanderError(2, "muster.misuse", message);
}

function cancelled(): MusterError {
  return new MusterError("invalid", "cancelled; nothing was changed");
}
