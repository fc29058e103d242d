/** Liquid as the stacks language has it: a fixed list of tags and filters, and strict names. */
import { Context, Liquid, LiquidError, Token, toValue } from "liquidjs";
import { MIB } from "../../lib/bytes.ts";
import { SECOND } from "../../lib/duration.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { asTyped, SpelledDrop } from "./spelled_drop.ts";

export const RENDER_LIMITS = { bytes: 16 * MIB, ms: 5 * SECOND } as const;

const words = (list: string): string[] => list.trim().split(/\s+/);

/** None reads a file, and none prints except through `{{ }}`, which commands rely on. */
export const TAGS = words("if unless case for break continue assign capture raw comment #");

const TEXT_FILTERS = words(`
  append prepend upcase downcase capitalize strip lstrip rstrip strip_newlines remove remove_first
  replace replace_first split join slice size escape url_encode url_decode base64_encode
  base64_decode
`);
const VALUE_FILTERS = words(`
  abs ceil floor round plus minus times divided_by modulo at_least at_most sum first last map where
  reject find sort sort_natural uniq reverse concat compact json
`);
export const FILTERS = [...TEXT_FILTERS, ...VALUE_FILTERS, "default", "unquoted"];

/** How the value of a `{{ }}` becomes text. */
export interface Printing {
  usual(value: unknown): string;
  unquoted(value: unknown): string;
}

export function createEngine(printing: Printing): Liquid {
  const engine = new Liquid({
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    greedy: true,
    templates: {},
    // No filter of ours uses it, and Liquid would spend 50 ms asking the system for one.
    locale: "en-US",
    renderLimit: RENDER_LIMITS.ms,
    memoryLimit: 4 * RENDER_LIMITS.bytes,
    outputEscape: printing.usual,
  });
  for (const name of Object.keys(engine.tags)) if (!TAGS.includes(name)) delete engine.tags[name];
  for (const [name, filter] of Object.entries(engine.filters)) {
    if (!FILTERS.includes(name)) delete engine.filters[name];
    else if (TEXT_FILTERS.includes(name) && typeof filter === "function") {
      engine.registerFilter(name, function (value: unknown, ...args: unknown[]): unknown {
        return filter.call(this, asTyped(value), ...args.map(asTyped));
      });
    }
  }
  engine.registerFilter("divided_by", function (dividend: unknown, divisor: unknown): number {
    const [written] = this.token.args;
    return divide(
      dividend,
      divisor,
      written instanceof Token && /^-?\d+\./.test(written.getText()),
    );
  });
  engine.registerFilter("default", orDefault);
  engine.registerFilter("unquoted", { raw: true, handler: printing.unquoted });
  return engine;
}

/** As in standard Liquid, whole numbers give a whole number: `7` by `2` is 3, and by `2.0`, 3.5. */
function divide(dividend: unknown, divisor: unknown, writtenAsDecimal: boolean): number {
  const quotient = Number(dividend) / Number(divisor);
  if (!Number.isFinite(quotient)) throw new Error("divided_by needs two numbers, the second not 0");
  const whole = [dividend, divisor].every((operand) => !String(asTyped(operand)).includes("."));
  return whole && !writtenAsDecimal ? Math.floor(quotient) : quotient;
}

/** Unlike Liquid's own, this keeps `false`: a flag that was turned off must stay off. */
function orDefault(value: unknown, fallback: unknown): unknown {
  const plain = toValue(value);
  const empty = plain === undefined || plain === null || plain === "" ||
    (Array.isArray(plain) && plain.length === 0);
  return empty ? fallback : value;
}

/**
 * A context in which `map[vars.version]` looks up `1.10`, and not `1.1`. Liquid reads the key and
 * reduces it to its value just before the lookup, so its spelling is remembered from that read.
 */
export class SpellingContext extends Context {
  readonly #spellings = new Map<unknown, string>();

  override readProperty(...[object, key]: Parameters<Context["readProperty"]>): unknown {
    if (object instanceof SpelledDrop) return super.readProperty(Object(object.text), key);
    const spelling = Array.isArray(object) ? undefined : this.#spellings.get(key);
    const found = super.readProperty(object, spelling ?? key);
    if (found instanceof SpelledDrop) this.#spellings.set(found.value, found.text);
    else this.#spellings.delete(found);
    return found;
  }
}

/** One of Liquid's errors in our words, with its line and column in the text. */
export function explainLiquidError(
  error: unknown,
): { message: string; line?: number; column?: number } {
  const [line, column] = error instanceof LiquidError ? error.token.getPosition() : [];
  const message = (error instanceof Error ? error.message : String(error))
    .replace(/(, line:\d+, col:\d+)+$/, "")
    .replace(/^undefined variable: (.*)/, "$1 is not defined")
    .replace(/^undefined filter: (.*)/, (_, name) => unknown("filter", name, FILTERS))
    .replace(/^tag "(.*)" not found/, (_, name) => unknown("tag", name, TAGS))
    .replace(/^template render limit.*/, `it took over ${RENDER_LIMITS.ms / SECOND}s to render`)
    .replace(/^(memory alloc limit|Invalid string length).*/, TOO_LARGE);
  return { message, line, column };
}

export const TOO_LARGE = `it renders to more than ${RENDER_LIMITS.bytes / MIB} MiB`;

function unknown(kind: string, name: string, known: string[]): string {
  return `unknown ${kind} "${name}"${didYouMean(name, known)}`;
}
