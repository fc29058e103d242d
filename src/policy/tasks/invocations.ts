/** Finds the programs that a command line would start, behind `sudo`, `sh -c` and the like. */
import { basename, resolve } from "node:path/posix";
import { type SimpleCommand, splitCommands } from "./shell_split.ts";

export interface Invocation {
  /** Without its folder. Empty for a bare redirection. */
  program: string;
  /** Each alone: `-rf` gives `-r` and `-f`. */
  flags: string[];
  operands: string[];
  /** Flags and operands, as they were written. */
  args: string[];
  /** The files that its output is sent to, also by `tee`, as {@link pathOf} gives them. */
  writes: string[];
  /** Whether it is a function that starts itself beside itself. */
  forksItself: boolean;
  /** An operand as a plain absolute path, going by any `cd` before. */
  pathOf(operand: string): string;
}

const MOST_NESTED = 8;
const LONGEST_FOLDER = 200;
const SHELL = /^(ba|da|k|z|a)?sh$/;
const SWITCHES_USER = /^(su|runuser)$/;
const KEYWORD = /^([{}!]|if|then|elif|else|do|while|until)$|^[A-Za-z_]\w*=/;
/** Stands for a folder that cannot be told from the text. */
const UNKNOWN = "/?/?/?/?/?/?/?/?";

/** Programs that run another, with their flags that take a value and the operands before it. */
const WRAPPERS = new Map<string, { valued?: RegExp; operands?: number }>([
  ["sudo", { valued: /^-[a-zA-Z]*[ugpCDRTUrt]$|^--(user|group|prompt|chdir|role|type)$/ }],
  ["doas", { valued: /^-[uC]$/ }],
  ["pkexec", { valued: /^(-u|--user)$/ }],
  ["env", { valued: /^-[uC]$|^--(unset|chdir)$/ }],
  ["nice", { valued: /^(-n|--adjustment)$/ }],
  ["ionice", { valued: /^(-[cn]|--class|--classdata)$/ }],
  ["timeout", { valued: /^(-[sk]|--signal|--kill-after)$/, operands: 1 }],
  ["stdbuf", { valued: /^-[ioe]$/ }],
  ["flock", { valued: /^-[wE]$/, operands: 1 }],
  ["xargs", { valued: /^-[InPLdEsa]$/ }],
  ["systemd-run", { valued: /^(-[upE]|--unit|--property|--on-active)$/ }],
  ...["nohup", "exec", "command", "builtin", "time", "setsid", "busybox"]
    .map((name): [string, object] => [name, {}]),
]);

/** Tasks start in `/`, so `rm -rf *` alone is as bad as it looks. */
export function* invocationsIn(line: string, folder = "/", depth = 0): Generator<Invocation> {
  let defining: string | undefined;
  const outerFolders: string[] = [];
  for (const command of splitCommands(line)) {
    if (command.subshell) {
      // A `cd` ends with its subshell.
      if (command.subshell === "begins") outerFolders.push(folder);
      else folder = outerFolders.pop() ?? folder;
      continue;
    }
    if (command.words[0] === "}") defining = undefined;
    let { words } = command;
    if (words[0] === "function") [defining, words] = [words[1], words.slice(2)];
    else if (command.defines) [defining, words] = [words.at(-1), []];
    const [name = "", ...args] = unwrapped(words);
    const program = basename(name);
    // A function runs wherever it is called from.
    const here = defining !== undefined || folder.length > LONGEST_FOLDER ? UNKNOWN : folder;
    const pathOf = (operand: string): string =>
      operand === "" ? UNKNOWN : resolve(here, operand.replace(/^(~|\$)/, `${UNKNOWN}/$1`));
    const invocation: Invocation = {
      program,
      args,
      ...sorted(args),
      writes: [...command.writes, ...program === "tee" ? sorted(args).operands : []].map(pathOf),
      forksItself: name === defining && command.forks,
      pathOf,
    };
    yield invocation;
    if (program === "cd" || program === "pushd") folder = pathOf(invocation.operands[0] ?? "");
    if (depth >= MOST_NESTED) continue;
    for (const script of scriptsOf(invocation, command)) {
      yield* invocationsIn(script, SWITCHES_USER.test(program) ? UNKNOWN : here, depth + 1);
    }
  }
}

function unwrapped(words: string[]): string[] {
  for (let at = 0; at < words.length;) {
    const word = words[at]!;
    const wrapper = WRAPPERS.get(basename(word));
    if (!wrapper && !KEYWORD.test(word)) return words.slice(at);
    // This only asks where a program is.
    if (word === "command" && /^-[vV]$/.test(words[at + 1] ?? "")) break;
    at++;
    while (wrapper && words[at]?.startsWith("-")) at += wrapper.valued?.test(words[at]!) ? 2 : 1;
    at += wrapper?.operands ?? 0;
  }
  return [];
}

function sorted(args: string[]): Pick<Invocation, "flags" | "operands"> {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const isFlag = (arg: string, at: number): boolean => at < end && /^-./.test(arg);
  return {
    flags: args.filter(isFlag).flatMap((flag) =>
      flag.startsWith("--") ? [flag] : [...flag.slice(1)].map((letter) => `-${letter}`)
    ),
    operands: args.filter((arg, at) => at !== end && !isFlag(arg, at)),
  };
}

/** The text that an invocation hands to a shell. */
function scriptsOf({ program, args }: Invocation, { input, pipedFrom }: SimpleCommand): string[] {
  if (program === "eval") return [args.join(" ")];
  if (!SHELL.test(program) && !SWITCHES_USER.test(program)) return [];
  const flag = args.findIndex((arg) => /^(-[a-z]*c[a-z]*|--command)$/.test(arg));
  if (flag >= 0) return args.slice(flag + 1).filter((arg) => arg !== "--").slice(0, 1);
  const [source, ...printed] = pipedFrom?.words ?? [];
  const piped = source === "echo" || source === "printf" ? [printed.join(" ")] : pipedFrom?.input;
  return [...input, ...piped ?? []];
}
