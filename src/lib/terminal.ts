/** Everything that a command prints goes through here, so that no host can drive a terminal. */
import { formatDuration, SECOND } from "./duration.ts";
import { printable } from "./text.ts";

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof COLOURS;

/** Text, with or without a colour. */
export type Span = string | { text: string; colour: Colour };

export function paint(colour: Colour | undefined, text: string): Span {
  return colour ? { text, colour } : text;
}

/** Prints a line of results, on standard output. */
export function print(...spans: Span[]): void {
  console.log("%s", joined(spans, Deno.stdout.isTerminal()));
}

/** Prints a line about the work, on standard error, where it stays out of a pipe. */
export function remark(...spans: Span[]): void {
  console.error("%s", joined(spans, Deno.stderr.isTerminal()));
}

export function warn(text: string): void {
  remark(paint("yellow", "warning: "), text);
}

export function printJson(value: unknown): void {
  // JSON escapes only the first 32 control characters; terminals obey the later ones too.
  const json = JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  console.log("%s", json);
}

/** Prints rows in aligned columns, under any heading. A heading never stands alone. */
export function printTable(heading: string[] | undefined, rows: Span[][]): void {
  if (heading && rows.length === 0) return remark("There is nothing to list.");
  const head = heading ? [heading.map((title) => paint("dim", title))] : [];
  const table = [...head, ...rows].map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of table) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
    });
  }
  for (const row of table) {
    const last = row.findLastIndex((cell) => textOf(cell) !== "");
    print(
      ...row.slice(0, last + 1).flatMap((cell, column) =>
        column === last ? [cell] : [cell, " ".repeat(widths[column]! - textOf(cell).length + 2)]
      ),
    );
  }
}

/** Prints labels and their values, leaving out those that have none. */
export function printFacts(facts: Record<string, Span | null | undefined>): void {
  printTable(
    undefined,
    Object.entries(facts).flatMap(([label, value]) => value ? [[paint("dim", label), value]] : []),
  );
}

/** `5m ago`, `in 2h` or `never`. */
export function relativeTime(time: string | null | undefined, now: number = Date.now()): string {
  if (!time) return "never";
  const ago = now - Date.parse(time);
  if (Math.abs(ago) < SECOND) return "just now";
  return ago > 0 ? `${formatDuration(ago)} ago` : `in ${formatDuration(-ago)}`;
}

function textOf(span: Span): string {
  return typeof span === "string" ? span : span.text;
}

function oneLine(span: Span): Span {
  const text = printable(textOf(span)).replace(/[\n\t]+/g, " ");
  return typeof span === "string" ? text : { ...span, text };
}

function joined(spans: Span[], terminal: boolean): string {
  return spans.map((span) => {
    const text = printable(textOf(span));
    const coloured = typeof span !== "string" && terminal && !Deno.noColor;
    return coloured ? `\x1b[${COLOURS[span.colour]}m${text}\x1b[0m` : text;
  }).join("");
}
