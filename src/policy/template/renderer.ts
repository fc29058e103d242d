import { Buffer } from "node:buffer";
import { type Liquid, Output, Tag, type Template, toValue } from "liquidjs";
import { secretIn } from "../../contract/secret_path.ts";
import { shellWord } from "../../lib/shell_word.ts";
import { isMap, isMarked, type Value, valueAt, type ValueMap } from "../../lib/values.ts";
import {
  createEngine,
  explainLiquidError,
  RENDER_LIMITS,
  SpellingContext,
  TOO_LARGE,
} from "./engine.ts";
import { hasMarkup } from "./markup.ts";
import { fromLiquid, SpelledDrop, toLiquid } from "./spelled_drop.ts";

export interface Rendered<T> {
  value: T;
  /** A substitution came out empty, here or in a var that was used. */
  hadEmpty: boolean;
}

const BRANCHING = ["if", "unless", "case", "for"];
const ONE_EXPRESSION = /^\{\{((?:(?!\}\}).)*)\}\}$/s;

/**
 * Renders text for one configcrate on one host. A var is rendered when it is first used, and what
 * comes out is never rendered again. `facts`, such as traits, and `item` are not rendered here.
 */
export class Renderer {
  readonly #text: Liquid;
  readonly #commands: Liquid;
  readonly #scope: object;
  readonly #varsInProgress: string[] = [];
  #hadEmpty = false;

  constructor(vars: ValueMap, facts: Record<string, unknown>, item?: Rendered<Value>) {
    const print = (value: unknown): string => this.#print(value);
    this.#text = createEngine({ usual: print, unquoted: print });
    this.#commands = createEngine({
      usual: (value) => (Array.isArray(value) ? value : [value]).map(print).map(quote).join(" "),
      unquoted: print,
    });
    const scope = { ...facts, vars: this.#expose(vars, "vars") };
    if (item) {
      const value = toLiquid(item.value);
      Object.defineProperty(scope, "item", {
        enumerable: true,
        get: (): unknown => {
          // An item is rendered already, and what came out empty then must still count.
          this.#hadEmpty ||= item.hadEmpty;
          return value;
        },
      });
    }
    this.#scope = scope;
  }

  /** What a name such as `["vars", "port"]` stands for, rendered, if it is defined. */
  lookup(path: readonly string[]): Value | undefined {
    let found: unknown = this.#scope;
    for (const key of path) {
      const hasKey = Array.isArray(found) ? /^\d+$/.test(key) : !(found instanceof SpelledDrop);
      found = hasKey ? valueAt(found, [key]) : undefined;
    }
    return found === undefined ? undefined : fromLiquid(found);
  }

  /** Renders a whole template file. */
  template(text: string): string {
    return this.#render(this.#text, text);
  }

  /** Renders a shell command, with each substituted value as one word. */
  command(text: string): Rendered<string> {
    return this.tracked(() => this.#render(this.#commands, text));
  }

  /** Renders every string in a value. One that is exactly one `{{ }}` keeps that value's type. */
  value(value: Value): Rendered<Value> {
    return this.tracked(() => fromLiquid(this.#expose(value, undefined)) ?? "");
  }

  /** Does some rendering, and tells whether a substitution in it came out empty. */
  tracked<T>(render: () => T): Rendered<T> {
    const outer = this.#hadEmpty;
    this.#hadEmpty = false;
    try {
      const value = render();
      return { value, hadEmpty: this.#hadEmpty };
    } finally {
      this.#hadEmpty = outer;
    }
  }

  /** A value as Liquid sees it. `name` is set for a var, to tell when it refers to itself. */
  #expose(value: Value, name: string | undefined): unknown {
    if (secretIn(value) !== undefined) throw new Error(`this host was not given ${value}`);
    if (typeof value === "string") return hasMarkup(value) ? this.#evaluate(value, name) : value;
    if (isMarked(value)) return toLiquid(value);
    if (typeof value !== "object" || value === null) return value;
    const lazy = Array.isArray(value) ? [] : {};
    for (const [key, item] of Object.entries(value)) {
      let done: Rendered<unknown> | undefined;
      Object.defineProperty(lazy, key, {
        enumerable: true,
        get: (): unknown => {
          done ??= this.tracked(() => this.#expose(item, name && `${name}.${key}`));
          this.#hadEmpty ||= done.hadEmpty;
          return done.value;
        },
      });
    }
    return lazy;
  }

  #evaluate(text: string, name: string | undefined): unknown {
    if (name === undefined) return this.#keepingType(text);
    if (this.#varsInProgress.includes(name)) {
      throw new Error(`vars refer to each other: ${[...this.#varsInProgress, name].join(" → ")}`);
    }
    this.#varsInProgress.push(name);
    try {
      return this.#keepingType(text);
    } finally {
      this.#varsInProgress.pop();
    }
  }

  #keepingType(text: string): unknown {
    const output = ONE_EXPRESSION.test(text) ? this.#parse(this.#text, text)[0] : undefined;
    if (!(output instanceof Output)) return this.#render(this.#text, text);
    const value = this.#explained(text, () => {
      return this.#text.evalValueSync(output.token.content, this.#context(this.#text));
    });
    this.#hadEmpty ||= (toValue(value) ?? "") === "";
    return value ?? null;
  }

  #parse(engine: Liquid, text: string): Template[] {
    return this.#explained(text, () => engine.parse(text));
  }

  #render(engine: Liquid, text: string): string {
    const templates = this.#parse(engine, text);
    const context = this.#context(engine);
    let output = "";
    for (const template of templates) {
      const part: string = this.#explained(text, () => engine.renderSync([template], context));
      // A branch that printed nothing leaves the same gap as an empty value does.
      this.#hadEmpty ||= part === "" && template instanceof Tag &&
        BRANCHING.includes(template.name);
      output += part;
      if (output.length > RENDER_LIMITS.bytes) break;
    }
    const { bytes } = RENDER_LIMITS;
    if (output.length > bytes || Buffer.byteLength(output) > bytes) throw new Error(TOO_LARGE);
    return output;
  }

  #context(engine: Liquid): SpellingContext {
    const scope = Object.defineProperties({}, Object.getOwnPropertyDescriptors(this.#scope));
    return new SpellingContext(scope, engine.options, { sync: true }, {
      liquid: engine,
    });
  }

  #explained<T>(text: string, work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const { message, line } = explainLiquidError(cause);
      const several = line !== undefined && text.trimEnd().includes("\n");
      throw new Error(several ? `line ${line}: ${message}` : message, { cause });
    }
  }

  #print(data: unknown): string {
    const value = data instanceof SpelledDrop ? data.text : toValue(data);
    if (Array.isArray(value)) throw new Error("a list cannot be printed. Use join, json or for");
    if (isMap(value)) throw new Error("a map cannot be printed. Use json, for or one of its keys");
    const text = String(value ?? "");
    this.#hadEmpty ||= text.trim() === "";
    return text;
  }
}

function quote(text: string): string {
  // PowerShell takes typographic quotes for plain ones.
  return Deno.build.os === "windows" ? `'${text.replace(/['‘’‚‛]/g, "$&$&")}'` : shellWord(text);
}
