/** Text, numbers and times in the visitor's language. */
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/duration.ts";
import type { Locale } from "../platform/settings/console.ts";
import { scope } from "./scope.ts";

type Values = Record<string, string | number>;

/** Translates English text, and fills in each `{name}`. A test finds the text, so write it out. */
export function t(english: string, values: Values = {}): string {
  const text = scope().translations.get(english) ?? english;
  return text.replace(/\{(\w+)\}/g, (whole, name: string) => {
    const value = values[name] ?? whole;
    return typeof value === "number" ? number(value) : value;
  });
}

/** Like {@link t}, with a form for one and a form for any other `{n}`. */
export function plural(n: number, [one, other]: [string, string], values: Values = {}): string {
  return t(n === 1 ? one : other, { n, ...values });
}

/** Formatters are slow to make, so each is made once, when first used. */
function perLocale<T>(make: (locale: Locale) => T): () => T {
  const made = new Map<Locale, T>();
  return () => {
    const { locale } = scope();
    if (!made.has(locale)) made.set(locale, make(locale));
    return made.get(locale)!;
  };
}

const numbers = perLocale((locale) => new Intl.NumberFormat(locale, { maximumFractionDigits: 1 }));
const relatives = perLocale((locale) => new Intl.RelativeTimeFormat(locale, { style: "short" }));

export function number(value: number): string {
  return numbers().format(value);
}

/** Rounded down, so that 100% means all. */
export function percent(part: number, whole: number): string {
  return t("{n}%", { n: whole === 0 ? 0 : Math.floor(part * 1000 / whole) / 10 });
}

/** `5 min. ago` or `in 2 days`. It is coarse, so that a live page seldom changes for it. */
export function relative(time: string): string {
  const ahead = Date.parse(time) - scope().now;
  const distance = Math.abs(ahead);
  if (distance < 55 * SECOND) return ahead > 5 * SECOND ? t("in under a minute") : t("just now");
  const [size, unit] = distance < 59.5 * MINUTE
    ? [MINUTE, "minute"] as const
    : distance < 47.5 * HOUR
    ? [HOUR, "hour"] as const
    : [DAY, "day"] as const;
  return relatives().format(Math.round(ahead / size), unit);
}

/** A message may start with a hostname or a path, so only words that are surely words change. */
const OPENING =
  /^(an?|another|cannot|cancelled|give|its?|no|only|set|that|the|there|this|too|you) /;

/** An error's message, which starts in lower case and has no full stop, as a sentence. */
export function sentence(message: string): string {
  const start = OPENING.test(message) ? message[0]!.toUpperCase() + message.slice(1) : message;
  return /[.?!]$|\n/.test(start) ? start : `${start}.`;
}
