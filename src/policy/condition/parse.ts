/** The expressions of `when` and `for_each`. They are not Liquid, and have the usual precedence. */
import { didYouMean } from "../../lib/suggest.ts";
import { spelled, type Value } from "../../lib/values.ts";

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in"] as const;
export type Comparison = typeof COMPARISONS[number];

/** `vars.ports[item.name]` has the root `vars` and two keys. */
export type Name = { kind: "name"; root: string; keys: Expression[] };

export type Expression =
  | Name
  | { kind: "literal"; value: Value }
  | { kind: "list"; items: Expression[] }
  | { kind: "defined"; name: Name }
  | { kind: "not" | "version"; operand: Expression }
  | { kind: "and" | "or"; left: Expression; right: Expression }
  | { kind: "compare"; operator: Comparison; left: Expression; right: Expression };

export interface Parsed {
  expression: Expression;
  /** The roots of the names in it. */
  roots: Set<string>;
}

const MOST_CHARACTERS = 2000;
const MOST_NESTED = 64;
const TOKEN = /"[^"]*"|'[^']*'|-?\d+(?:\.\d+)*|\.[\w-]+|[A-Za-z_]\w*|[=!<>]=|&&|\|\||\S/g;
const ADVICE = new Map([
  ["=", 'Compare with "=="'],
  ["&&", 'Write "and"'],
  ["||", 'Write "or"'],
  ["!", 'Write "not"'],
  ["{", "This is not Liquid, so leave out {{ }}"],
  ['"', "This quote is not closed"],
  ["'", "This quote is not closed"],
]);

/** Parses an expression whose names start with one of `roots`. Throws what is wrong with it. */
export function parseExpression(text: string, roots: readonly string[]): Parsed {
  if (text.length > MOST_CHARACTERS) {
    throw new Error(`an expression may have at most ${MOST_CHARACTERS} characters`);
  }
  return new Parser(text.match(TOKEN) ?? [], roots).whole();
}

class Parser {
  readonly #used = new Set<string>();
  #at = 0;
  #depth = 0;

  constructor(private readonly tokens: string[], private readonly roots: readonly string[]) {}

  whole(): Parsed {
    const expression = this.#or();
    if (this.#at < this.tokens.length) throw this.#unexpected("an operator or the end");
    return { expression, roots: this.#used };
  }

  #or(): Expression {
    if (++this.#depth > MOST_NESTED) {
      throw new Error(`an expression may be nested at most ${MOST_NESTED} deep`);
    }
    let left = this.#and();
    while (this.#take("or")) left = { kind: "or", left, right: this.#and() };
    this.#depth--;
    return left;
  }

  #and(): Expression {
    let left = this.#not();
    while (this.#take("and")) left = { kind: "and", left, right: this.#not() };
    return left;
  }

  #not(): Expression {
    return this.#take("not") ? { kind: "not", operand: this.#not() } : this.#comparison();
  }

  #comparison(): Expression {
    const left = this.#value();
    if (this.#take("not")) {
      this.#expect("in");
      const right = this.#value();
      return { kind: "not", operand: { kind: "compare", operator: "in", left, right } };
    }
    const operator = COMPARISONS.find((operator) => this.#take(operator));
    return operator ? { kind: "compare", operator, left, right: this.#value() } : left;
  }

  #value(): Expression {
    if (this.#take("(")) return this.#closed(this.#or(), ")");
    if (this.#take("[")) return this.#list();
    if (this.#take("defined")) {
      this.#expect("(");
      return this.#closed({ kind: "defined", name: this.#name() }, ")");
    }
    if (this.#take("version")) {
      this.#expect("(");
      return this.#closed({ kind: "version", operand: this.#or() }, ")");
    }
    const value = literalOf(this.tokens[this.#at] ?? "");
    if (value === undefined) return this.#name();
    this.#at++;
    return { kind: "literal", value };
  }

  #list(): Expression {
    const items: Expression[] = [];
    while (!this.#take("]")) {
      items.push(this.#or());
      if (!this.#take(",")) return this.#closed({ kind: "list", items }, "]");
    }
    return { kind: "list", items };
  }

  #name(): Name {
    const root = this.tokens[this.#at] ?? "";
    if (!/^[A-Za-z_]/.test(root)) throw this.#unexpected("a value");
    if (!this.roots.includes(root)) {
      throw new Error(`unknown name "${root}" (text needs quotes)${didYouMean(root, this.roots)}`);
    }
    this.#at++;
    this.#used.add(root);
    const keys: Expression[] = [];
    for (;;) {
      if (this.#take("[")) keys.push(this.#closed(this.#or(), "]"));
      else if (/^\../.test(this.tokens[this.#at] ?? "")) {
        keys.push({ kind: "literal", value: this.tokens[this.#at++]!.slice(1) });
      } else return { kind: "name", root, keys };
    }
  }

  #take(token: string): boolean {
    if (this.tokens[this.#at] !== token) return false;
    this.#at++;
    return true;
  }

  #expect(token: string): void {
    if (!this.#take(token)) throw this.#unexpected(`"${token}"`);
  }

  #closed(expression: Expression, bracket: string): Expression {
    this.#expect(bracket);
    return expression;
  }

  #unexpected(wanted: string): Error {
    const token = this.tokens[this.#at];
    const advice = ADVICE.get(token ?? "");
    const found = token === undefined ? "the end" : JSON.stringify(token);
    return new Error(`expected ${wanted}, and found ${found}${advice ? `. ${advice}` : ""}`);
  }
}

function literalOf(token: string): Value | undefined {
  if (/^["']./s.test(token)) return token.slice(1, -1);
  if (/^-?\d+(\.\d+)?$/.test(token)) return spelled(token, Number(token));
  if (/^\d/.test(token)) return token; // Such as 1.2.3, for version().
  if (/^(true|yes|on)$/i.test(token)) return true;
  if (/^(false|no|off)$/i.test(token)) return false;
  return token === "null" ? null : undefined;
}
