import { Argument, type Command, CommanderError, InvalidArgumentError } from "commander";
import { parseDuration } from "./duration.ts";
import { describeError, MusterError } from "./errors.ts";
import { parseFingerprint } from "./fingerprint.ts";
import { paint, print, remark } from "./terminal.ts";

/**
 * Runs a program and exits: 0 done, 1 failed, 2 wrong usage. It is not awaited, since the bundle
 * that starts fastest is a plain function.
 */
export function runCommandLine(program: Command, args: string[] = Deno.args): void {
  // Left with nothing to wait for, the runtime would exit with 0 in the middle of the work.
  addEventListener("beforeunload", (event) =>
    // The other listeners come first, since one may know what was being waited for, and fail that.
    queueMicrotask(() => {
      if (event.defaultPrevented) return;
      remark(paint("red", "error: "), "the command stopped before it had finished");
      Deno.exit(1);
    }));
  void exitCodeOf(program, args).then(Deno.exit);
}

async function exitCodeOf(program: Command, args: string[]): Promise<number> {
  prepare(program);
  try {
    await program.parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const explained = error instanceof MusterError;
    remark(paint("red", "error: "), explained ? error.message : describeError(error));
    if (explained && error.hint) remark(error.hint);
    if (Deno.env.get("MUSTER_DEBUG")) console.error(error);
    return 1;
  }
}

function prepare(command: Command): void {
  command.exitOverride().showHelpAfterError("Add --help to see how it is used.");
  command.commands.forEach(prepare);
}

/** `muster compliance docs list` */
export function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

/** The commands that `--help` lists below one, without `help` itself. */
export function commandsBelow(command: Command): Command[] {
  return command.createHelp().visibleCommands(command).filter((own) => own.name() !== "help");
}

/** Text for `addHelpText("after", ...)`. */
export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** Adds a command with an example in its help. `usage` is `show <envoy>`, and `example` follows it. */
export function addVerb(
  noun: Command,
  usage: string,
  { does, example = "", isDefault }: { does: string; example?: string; isDefault?: boolean },
): Command {
  const command = noun.command(usage, { isDefault }).description(does);
  return command.addHelpText("after", () => examples(`${pathOf(command)} ${example}`.trimEnd()));
}

/** Adds `completion`, whose script covers every command that the program has by then. */
export function addCompletionCommand(program: Command): Command {
  const name = program.name();
  program.command("completion")
    .description("Print a script that completes commands and options in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        `${name} completion bash > /etc/bash_completion.d/${name}`,
        `${name} completion zsh > /usr/local/share/zsh/site-functions/_${name}`,
        `${name} completion fish > ~/.config/fish/completions/${name}.fish`,
      ),
    )
    .action(async (shell: "bash" | "zsh" | "fish") =>
      print((await import("./completion.ts")).SCRIPTS[shell](program))
    );
  return program;
}

/** Checks an argument such as `--ttl 24h`, and keeps it as typed. */
export function durationArgument(text: string): string {
  if (!parseDuration(text)) {
    throw new InvalidArgumentError("Give a duration such as 30m, 2h or 7d.");
  }
  return text;
}

/** Reads an argument such as `--uses 5`. */
export function countArgument(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

/** Reads an argument such as `--offset 0`. */
export function offsetArgument(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 0.");
  return Number(text);
}

/** Checks a `--timeout`, and gives it as a duration. A bare number is of seconds. */
export function timeoutArgument(text: string): string {
  const duration = /^\d+$/.test(text) ? `${text}s` : text;
  if (parseDuration(duration)) return duration;
  throw new InvalidArgumentError("Give seconds, or a duration such as 5m.");
}

/** Checks an argument such as `--until`, and keeps it as typed. */
export function timeArgument(text: string): string {
  const sound = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.test(text);
  if (sound && !Number.isNaN(Date.parse(text))) return text;
  throw new InvalidArgumentError("Give an RFC 3339 time such as 2030-01-31T18:00:00Z.");
}

/** Gathers the values of an option that may be repeated. */
export function repeatedArgument(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Reads an argument such as `--ca-fingerprint`, as lower-case hex. */
export function fingerprintArgument(text: string): string {
  const hex = parseFingerprint(text);
  if (hex) return hex;
  throw new InvalidArgumentError("Give a SHA-256 fingerprint: 64 hexadecimal digits.");
}
