/** Splits a shell command line into the simple commands in it, well enough to judge them. */

export interface SimpleCommand {
  /** With their quotes removed. What `$( )` or backquotes would give stands as `$()`. */
  words: string[];
  /** The files that its output is sent to. */
  writes: string[];
  /** Its here-documents and here-strings. */
  input: string[];
  /** The command whose output is piped into it. */
  pipedFrom?: SimpleCommand;
  /** Whether it is piped onwards or put in the background, and so runs beside its shell. */
  forks: boolean;
  /** Whether its last word is the name of a function that it defines. */
  defines: boolean;
  /** Set on the empty commands that mark where `( )`, `$( )` or backquotes begin and end. */
  subshell?: "begins" | "ends";
}

const MOST_NESTED = 32;
const REDIRECTION = /<<<|<<-?|&>>?|>[>|&]?|<[>&]?/y;
const SEPARATOR = /&&|\|\||\|&?|\(\s*\)|[;&()\n]/y;
const PLAIN = /[^\s;&|()<>'"\\$`]+/y;

/** In the order that they start. Those inside a substitution come before the one that holds it. */
export function splitCommands(line: string): SimpleCommand[] {
  const splitter = new Splitter(line);
  splitter.list("", 0);
  return splitter.commands;
}

class Splitter {
  readonly commands: SimpleCommand[] = [];
  readonly #heredocs: { end: string; command: SimpleCommand }[] = [];
  #at = 0;

  constructor(private readonly text: string) {}

  /** Reads commands up to the `)` or backquote that `closer` names, or to the end. */
  list(closer: string, depth: number): void {
    let command = blank();
    let parentheses = 0;
    for (let next; (next = this.text[this.#at]) !== undefined;) {
      if (next === closer && (closer === "`" || parentheses <= 0)) break;
      const redirection = this.#take(REDIRECTION);
      const separator = redirection ? "" : this.#take(SEPARATOR);
      if (redirection) this.#redirect(command, redirection, this.#word(closer, depth) ?? "");
      else if (separator) {
        command.forks = /^(\|&?|&)$/.test(separator);
        command.defines = /^\(\s*\)$/.test(separator);
        this.#keep(command);
        // A `)` with no `(` ends a pattern of `case`.
        if (separator === "(" || (separator === ")" && parentheses > 0)) {
          parentheses += separator === "(" ? 1 : -1;
          this.#mark(separator === "(" ? "begins" : "ends");
        }
        command = blank(/^\|&?$/.test(separator) ? command : undefined);
        if (separator === "\n") this.#readHeredocs();
      } else if (!this.#take(/[^\S\n]+|\\\n|#.*/y)) {
        const word = this.#word(closer, depth);
        // The 2 of `2>` is no argument.
        const descriptor = /^\d$/.test(word ?? "") && /[<>]/.test(this.text[this.#at] ?? "");
        if (word !== undefined && !descriptor) command.words.push(word);
      }
    }
    this.#at++;
    this.#keep(command);
  }

  #keep(command: SimpleCommand): void {
    if (command.words.length + command.writes.length > 0) this.commands.push(command);
  }

  #mark(subshell: SimpleCommand["subshell"]): void {
    this.commands.push({ ...blank(), subshell });
  }

  #redirect(command: SimpleCommand, operator: string, word: string): void {
    if (operator === "<<<") command.input.push(word);
    else if (operator.startsWith("<<")) this.#heredocs.push({ end: word, command });
    else if (operator.includes(">")) command.writes.push(word);
  }

  #readHeredocs(): void {
    for (const { end, command } of this.#heredocs.splice(0)) {
      let body = "";
      for (let line; (line = this.#take(/[^\n]*\n?/y)) && line.trim() !== end;) body += line;
      command.input.push(body);
    }
  }

  #word(closer: string, depth: number): string | undefined {
    this.#take(/[ \t]+/y);
    const start = this.#at;
    let word = "";
    let quoted = false;
    for (let next; (next = this.text[this.#at]) !== undefined;) {
      if (!quoted && (next === closer || /[\s;&|()<>]/.test(next))) break;
      const plain = this.#take(quoted ? /[^"\\$`]+/y : PLAIN);
      if (plain) word += plain;
      else if (this.#take(/"/y)) quoted = !quoted;
      else if (next === "'") word += this.#take(/'[^']*'?/y).replaceAll("'", "");
      else if (next === "\\") word += this.#take(/\\.?/sy).slice(1).replace("\n", "");
      else if (depth < MOST_NESTED && this.#take(/\$\(|`/y)) {
        this.#mark("begins");
        this.list(next === "`" ? "`" : ")", depth + 1);
        this.#mark("ends");
        word += "$()";
      } else word += this.text[this.#at++];
    }
    return this.#at > start ? word : undefined;
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.#at += found.length;
    return found;
  }
}

function blank(pipedFrom?: SimpleCommand): SimpleCommand {
  return { words: [], writes: [], input: [], pipedFrom, forks: false, defines: false };
}
