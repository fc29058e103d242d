/** Follows a shell command as it is written, to tell where a quoted word can safely be put. */

type Nesting = "'" | '"' | "$'" | '"${' | "`" | "(" | "((" | "#";

const UNSAFE: Record<Nesting, string | undefined> = {
  "'": "inside shell quotes",
  '"': "inside shell quotes",
  "$'": "inside shell quotes",
  '"${': "inside shell quotes",
  "`": "inside backquotes",
  "((": "inside shell arithmetic",
  "#": "inside a shell comment",
  "(": undefined,
};

export class ShellContext {
  readonly #nesting: Nesting[] = [];
  /** The here-documents opened so far. Only after `<<-` may the end be indented, and by tabs. */
  readonly #heredocs: { end: string; tabs: boolean }[] = [];
  #inHeredoc = false;
  #escaped = false;
  #previous = "\n";

  /** Why a word cannot be put here, or `undefined` when it can. */
  get hazard(): string | undefined {
    if (this.#inHeredoc) return "inside a here-document";
    const inside = this.#nesting.at(-1);
    const unsafe = inside && UNSAFE[inside];
    if (unsafe) return unsafe;
    return this.#escaped ? "after a backslash" : this.#previous === "$" ? "after a $" : undefined;
  }

  /** Notes that a word was put here. */
  word(): void {
    this.#previous = "'";
  }

  /** Reads on through literal text. */
  read(text: string): void {
    for (let at = 0; at < text.length;) {
      const length = this.#inHeredoc ? this.#heredocLine(text, at) : this.#step(text, at);
      at += length;
      this.#previous = text[at - 1]!;
    }
  }

  #heredocLine(text: string, at: number): number {
    const end = text.indexOf("\n", at);
    const line = text.slice(at, end < 0 ? undefined : end + 1);
    const open = this.#heredocs[0]!;
    const bare = open.tabs ? line.replace(/^\t+/, "") : line;
    if (this.#previous === "\n" && bare === `${open.end}\n`) this.#heredocs.shift();
    this.#inHeredoc = this.#heredocs.length > 0;
    return line.length;
  }

  /** Reads one piece of syntax, and gives its length. */
  #step(text: string, at: number): number {
    const character = text[at]!;
    const inside = this.#nesting.at(-1);
    if (this.#escaped) this.#escaped = false;
    else if (inside === "'") {
      if (character === "'") this.#nesting.pop();
    } else if (inside === "#") {
      if (character !== "\n") return 1;
      this.#nesting.pop();
      this.#inHeredoc = this.#heredocs.length > 0;
    } else if (character === "\\") this.#escaped = true;
    else if (inside === "$'") {
      if (character === "'") this.#nesting.pop();
    } else if (inside === "`" || (inside === '"' && character === '"')) {
      if (character === inside) this.#nesting.pop();
    } else if (text.startsWith("$((", at)) {
      this.#nesting.push("((", "((");
      return 3;
    } else if (text.startsWith("$(", at)) {
      this.#nesting.push("(");
      return 2;
    } else if (character === "`") this.#nesting.push("`");
    else if (inside !== '"' && inside !== '"${') return this.#unquotedStep(text, at);
    else if (text.startsWith("${", at)) this.#nesting.push('"${');
    // Within `"${ }"` a quote opens another string, and does not close the one around it.
    else if (character === '"') this.#nesting.push('"');
    else if (character === "}" && inside === '"${') this.#nesting.pop();
    return 1;
  }

  #unquotedStep(text: string, at: number): number {
    const character = text[at]!;
    const arithmetic = this.#nesting.at(-1) === "((";
    // `/bin/sh` may be bash, which has `(( ))` and `$' '`.
    if (character === "(") this.#nesting.push(arithmetic || text[at + 1] === "(" ? "((" : "(");
    else if (character === ")") this.#nesting.pop();
    else if (arithmetic) return 1;
    else if (text.startsWith("$'", at)) {
      this.#nesting.push("$'");
      return 2;
    } else if (character === "'" || character === '"') this.#nesting.push(character);
    else if (character === "#" && /[\s;&|(]/.test(this.#previous)) this.#nesting.push("#");
    else if (character === "\n") this.#inHeredoc = this.#heredocs.length > 0;
    else if (text.startsWith("<<<", at)) return 3;
    else if (text.startsWith("<<", at)) {
      const [whole, end] = /^<<-?[ \t]*([^\s;&|<>()]*)/.exec(text.slice(at))!;
      this.#heredocs.push({ end: end!.replace(/['"\\]/g, ""), tabs: whole[2] === "-" });
      return whole.length;
    }
    return 1;
  }
}
