import process from "node:process";
import { cancelled, interactive, misuse } from "../lib/prompts.ts";

export { askLine, askSecret, interactive, misuse, newSecret, readStdin } from "../lib/prompts.ts";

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
