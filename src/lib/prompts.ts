/** Asking the operator, on a terminal or through standard input. */
import process from "node:process";
import { text } from "node:stream/consumers";
import { CommanderError } from "commander";
import { MusterError } from "./errors.ts";
import { paint, remark } from "./terminal.ts";

/** The flag that takes a secret from standard input, and whether it was given. */
interface StdinFlag {
  name: string;
  given?: boolean;
}

export function interactive(): boolean {
  return Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
}

/** All of standard input, less its last line end. */
export async function readStdin(): Promise<string> {
  return (await text(process.stdin)).replace(/\r?\n$/, "");
}

/** A line typed in the open. With nobody to ask, the error names `flag`. */
export async function askLine(message: string, flag: string): Promise<string> {
  if (!interactive()) throw misuse(`There is no terminal to ask on. Give ${flag}.`);
  const prompts = await import("@clack/prompts");
  const answer = await prompts.text({ message, output: process.stderr });
  if (typeof answer === "symbol") throw cancelled();
  return (answer ?? "").trim();
}

/** A secret: from standard input under `flag`, or typed unseen. */
export async function askSecret(
  noun: string,
  flag: StdinFlag,
  message: string = noun[0]!.toUpperCase() + noun.slice(1),
): Promise<string> {
  if (flag.given) return readStdin();
  if (!interactive()) {
    throw misuse(`There is no terminal to ask on. Give the ${noun} with ${flag.name}.`);
  }
  const prompts = await import("@clack/prompts");
  const answer = await prompts.password({ message, output: process.stderr });
  if (typeof answer !== "string") throw cancelled();
  return answer;
}

/** A new password: from standard input under `flag`, or typed twice. */
export async function newSecret(noun: string, flag: StdinFlag): Promise<string> {
  const first = await askSecret(noun, flag, `New ${noun}`);
  if (flag.given || await askSecret(noun, flag, "Once more") === first) return first;
  throw new MusterError("invalid", `the two ${noun}s differ`);
}

/** Prints what is wrong with how a command was called, and gives the error that exits with 2. */
export function misuse(message: string): CommanderError {
  remark(paint("red", "error: "), message);
  return new CommanderError(2, "muster.misuse", message);
}

export function cancelled(): MusterError {
  return new MusterError("invalid", "cancelled; nothing was changed");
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
