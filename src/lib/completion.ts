/** Scripts that complete a program's commands, options and choices. They never start the program. */
import type { Command } from "commander";
import { commandsBelow, pathOf } from "./command_line.ts";
import { shellWord } from "./shell_word.ts";

interface Word {
  text: string;
  about: string;
}

/** What may follow the commands in `path`, such as `muster config plan`. */
interface Place {
  path: string;
  /** Its commands, or the choices for its argument. With none, a file is offered. */
  words: Word[];
  options: Word[];
  /** The options that take a value, with its choices if it has any. */
  values: { flag: string; choices: readonly string[] }[];
}

export const SCRIPTS = { bash, zsh, fish } as const;

function placesOf(command: Command): Place[] {
  const help = command.createHelp();
  const commands = commandsBelow(command);
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  const choices = command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []);
  return [{
    path: pathOf(command),
    words: [
      ...commands.map((own) => ({ text: own.name(), about: own.description() })),
      ...choices.map((text) => ({ text, about: "" })),
    ],
    options: options.flatMap(({ long, description }) =>
      long ? { text: long, about: description } : []
    ),
    values: options.filter(({ required }) => required).flatMap(({ short, long, argChoices }) =>
      [short ?? [], long ?? []].flat().map((flag) => ({ flag, choices: argChoices ?? [] }))
    ),
  }, ...commands.flatMap(placesOf)];
}

const quoted = (texts: readonly string[]): string => texts.map(shellWord).join(" ");
const functionFor = (program: Command): string => `_${program.name().replaceAll("-", "_")}`;

/**
 * The part that bash and zsh share. From `typed` and `previous` it sets `plain` and `options`, with
 * each word as `show` writes it.
 */
function lookUp(program: Command, show: (word: Word) => string): string {
  const places = placesOf(program);
  const list = (words: Word[]): string => `(${quoted(words.map(show))})`;
  const branches = places.flatMap(({ path, words, options, values }) => [
    ...values.map(({ flag, choices }) =>
      `${shellWord(`${path}:${flag}`)}) plain=(${quoted(choices)}) ;;`
    ),
    `${shellWord(`${path}:`)}*) plain=${list(words)} options=${list(options)} ;;`,
  ]);
  return `  local at=${program.name()} word
  local -a plain=() options=()
  for word in "\${typed[@]}"; do
    case "$at $word" in ${
    places.map(({ path }) => shellWord(path)).join("|")
  }) at="$at $word" ;; esac
  done
  case "$at:$previous" in
    ${branches.join("\n    ")}
  esac`;
}

function bash(program: Command): string {
  return `${functionFor(program)}() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]}
  local -a typed=("\${COMP_WORDS[@]:1:COMP_CWORD-1}")
${lookUp(program, ({ text }) => text)}
  [[ $current == -* ]] && plain=("\${options[@]}")
  COMPREPLY=()
  for word in "\${plain[@]}"; do [[ $word == "$current"* ]] && COMPREPLY+=("$word"); done
  return 0
}
complete -o default -F ${functionFor(program)} ${program.name()}`;
}

function zsh(program: Command): string {
  const name = functionFor(program);
  return `#compdef ${program.name()}
${name}() {
  local previous=\${words[CURRENT - 1]}
  local -a typed=("\${(@)words[2,CURRENT - 1]}")
${lookUp(program, ({ text, about }) => about ? `${text}:${about}` : text)}
  [[ $PREFIX == -* ]] && plain=("\${options[@]}")
  if (( $#plain )); then _describe ${program.name()} plain; else _files; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then ${name}; else compdef ${name} ${program.name()}; fi`;
}

function fish(program: Command): string {
  const [name, places] = [functionFor(program), placesOf(program)];
  const word = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const offer = (words: Word[]): string =>
    words.length === 0
      ? "__fish_complete_path (commandline -ct)"
      : `printf '%s\\t%s\\n' ${
        words.flatMap(({ text, about }) => [text, about]).map(word).join(" ")
      }`;
  const branches = places.flatMap(({ path, words, options, values }) => [
    ...values.map(({ flag, choices }) =>
      `case ${word(`${path}:${flag}`)}; ${offer(choices.map((text) => ({ text, about: "" })))}`
    ),
    `case ${word(`${path}:*`)}; if string match -q -- '-*' (commandline -ct); ${offer(options)}; ` +
    `else; ${offer(words)}; end`,
  ]);
  return `function ${name}
  set -l at ${program.name()}
  set -l typed (commandline -opc)
  for word in $typed[2..]
    contains -- "$at $word" ${
    places.map(({ path }) => word(path)).join(" ")
  }; and set at "$at $word"
  end
  switch "$at:$typed[-1]"
    ${branches.join("\n    ")}
  end
end
complete -c ${program.name()} -f -a '(${name})'`;
}
