/**
 * Reads the YAML that most files keep to, many times faster than the library can at start-up. At
 * anything else, or any doubt, it gives up, and the library decides what the file means.
 */

/** A value, and where it starts. A plain scalar's `text` is still to be told from a number. */
export type Outline =
  & { line: number; column: number }
  & (
    | { kind: "plain" | "quoted"; text: string }
    | { kind: "list"; items: Outline[] }
    | { kind: "map"; pairs: Map<string, { key: Outline; value: Outline }> }
  );

const DEEPEST = 32;
/** Tabs, and the characters that YAML forbids or may take for a line break. */
const UNUSUAL = /[^\n\x20-\x7e\u00a1-\u2027\u2030-\ufefe]/;
const IGNORED = /^ *(#|$)/;
const KEY = /([\w][\w./-]{0,200}):(?: +|$)/y;
const QUOTED = /"(?:[^"\\]|\\["\\/nrt])*"|'(?:[^']|'')*'/y;
const PLAIN = /(?:[\w/.$(^~\\+=]|-[^ :])(?:[^ :]|:(?=[^ ])| +(?=[^ #:]))*/y;
const PLAIN_IN_FLOW = /(?:[\w/.$(^~\\+=]|-\w)(?:[^ :,[\]{}]|:(?=\w|\/)| +(?=[^ #:,[\]{}]))*/y;
const GIVE_UP = new Error("not ordinary YAML");

/** The map that a file holds, or `undefined` if the library is needed. */
export function outlineOrdinary(text: string): Outline | undefined {
  if (UNUSUAL.test(text)) return undefined;
  try {
    return new Scanner(text.split("\n")).document();
  } catch (error) {
    if (error === GIVE_UP) return undefined;
    throw error;
  }
}

class Scanner {
  #row = -1;
  #at = 0;
  #text = "";

  constructor(private readonly lines: readonly string[]) {}

  document(): Outline {
    this.#nextLine();
    if (this.#text === "---") this.#nextLine();
    if (this.#at !== 0) throw GIVE_UP;
    const root = this.#map(0);
    if (this.#at >= 0) throw GIVE_UP;
    return root;
  }

  /** Goes to the first word of the next line that has one. At the end, the column is -1. */
  #nextLine(): void {
    while (++this.#row < this.lines.length && IGNORED.test(this.lines[this.#row]!));
    this.#text = this.lines[this.#row] ?? "";
    this.#at = this.#text.search(/[^ ]/);
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #scalar(kind: "plain" | "quoted", text: string, at: number): Outline {
    return { kind, text, line: this.#row + 1, column: at + 1 };
  }

  #key(pairs: ReadonlyMap<string, unknown>): [string, Outline] {
    const at = this.#at;
    const name = this.#take(KEY)?.[1];
    if (name === undefined || name === "__proto__" || pairs.has(name)) throw GIVE_UP;
    return [name, this.#scalar("plain", name, at)];
  }

  #atDash(): boolean {
    return this.#text.startsWith("- ", this.#at);
  }

  #map(depth: number): Outline {
    const [line, indent, pairs] = [this.#row + 1, this.#at, new Map()];
    if (depth > DEEPEST) throw GIVE_UP;
    while (this.#at === indent) {
      const [name, key] = this.#key(pairs);
      pairs.set(name, { key, value: this.#valueAfterKey(indent, depth + 1) });
    }
    if (this.#at > indent) throw GIVE_UP;
    return { kind: "map", pairs, line, column: indent + 1 };
  }

  #valueAfterKey(indent: number, depth: number): Outline {
    const first = this.#text[this.#at];
    if (first === "|") return this.#literal(indent);
    if (first !== undefined && first !== "#") return this.#restOfLine(depth);
    this.#nextLine();
    if (this.#at >= indent && this.#atDash()) return this.#list(depth);
    if (this.#at > indent) return this.#map(depth);
    throw GIVE_UP;
  }

  #list(depth: number): Outline {
    const [line, indent, items] = [this.#row + 1, this.#at, [] as Outline[]];
    while (this.#at === indent && this.#atDash()) {
      this.#take(/- +/y);
      KEY.lastIndex = this.#at;
      items.push(KEY.test(this.#text) ? this.#map(depth + 1) : this.#restOfLine(depth + 1));
    }
    if (this.#at > indent) throw GIVE_UP;
    return { kind: "list", items, line, column: indent + 1 };
  }

  #restOfLine(depth: number): Outline {
    const value = this.#inline(PLAIN, depth);
    if (this.#at < this.#text.length && !this.#take(/ +(#|$)/y)) throw GIVE_UP;
    this.#nextLine();
    return value;
  }

  #inline(plain: RegExp, depth: number): Outline {
    const at = this.#at;
    const first = this.#text[at];
    if (first === "[" || first === "{") return this.#flow(first === "{", depth);
    const [typed] = this.#take(first === '"' || first === "'" ? QUOTED : plain) ?? [];
    if (typed === undefined) throw GIVE_UP;
    if (first === '"') return this.#scalar("quoted", JSON.parse(typed), at);
    if (first === "'") return this.#scalar("quoted", typed.slice(1, -1).replaceAll("''", "'"), at);
    return this.#scalar("plain", typed, at);
  }

  /** Between brackets, on one line. */
  #flow(isMap: boolean, depth: number): Outline {
    const start = { line: this.#row + 1, column: this.#at + 1 };
    const [pairs, items] = [new Map(), [] as Outline[]];
    const closer = isMap ? / *\}/y : / *\]/y;
    if (depth > DEEPEST) throw GIVE_UP;
    this.#take(/. */y);
    while (!this.#take(closer)) {
      if (items.length > 0 && !this.#take(/ *, */y)) throw GIVE_UP;
      const [name, key] = isMap ? this.#key(pairs) : [];
      const value = this.#inline(PLAIN_IN_FLOW, depth + 1);
      items.push(value);
      if (isMap) pairs.set(name, { key, value });
    }
    return isMap ? { kind: "map", pairs, ...start } : { kind: "list", items, ...start };
  }

  /** A block of text after `|` or `|-`. */
  #literal(outer: number): Outline {
    const at = this.#at;
    const strip = this.#take(/\|(-?)$/y)?.[1];
    const indent = this.lines[this.#row + 1]?.search(/[^ ]/) ?? -1;
    if (strip === undefined || indent <= outer) throw GIVE_UP;
    const taken: string[] = [];
    for (let row = this.#row + 1; row < this.lines.length; row++) {
      const own = this.lines[row]!;
      const start = own.search(/[^ ]/);
      if (start < 0 && own !== "") throw GIVE_UP;
      if (start >= 0 && start < indent) break;
      taken.push(own.slice(indent));
    }
    const count = taken.findLastIndex(Boolean) + 1;
    const value = this.#scalar(
      "quoted",
      taken.slice(0, count).join("\n") + (strip ? "" : "\n"),
      at,
    );
    this.#row += taken.length;
    this.#nextLine();
    return value;
  }
}
