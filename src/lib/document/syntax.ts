/** A JSON or YAML file as spans of its text, so that an edit can leave every other byte. */
import type { Value } from "../values.ts";

export interface Part {
  kind: "map" | "list" | "scalar";
  start: number;
  end: number;
  /** Written between brackets, and not by indentation. */
  flow: boolean;
  items: Item[];
  /** Equal for two scalars that mean the same. */
  meaning?: string;
  /** The keys that a YAML map takes from others, through `<<`. */
  merged?: string[];
}

export interface Item {
  /** In a list, its index. */
  key: string;
  start: number;
  /** Just after its `:` or `-`, where it is written by indentation. */
  afterMark?: number;
  value: Part;
}

/** An item, with the map or list that holds it. */
export interface Spot {
  parent: Part;
  item: Item;
}

/** Something new for a map, or, without a key, for a list. */
export interface Addition {
  key?: string;
  value: Value;
}

/** How to read and change one format. Each change gives the new text. */
export interface Syntax {
  /** `undefined` for a file with no value in it. Throws for one that is not well formed. */
  parse(text: string): Part | undefined;
  /** A whole document. */
  write(value: Value): string;
  replace(text: string, spot: Spot, value: Value): string;
  append(text: string, parent: Part, addition: Addition): string;
  remove(text: string, spot: Spot): string;
}

/** Puts `insert` in place of a span, with the line ending that the text has. */
export function splice(text: string, [start, end]: [number, number], insert: string): string {
  const ending = /\r?\n/.exec(text)?.[0] ?? "\n";
  return text.slice(0, start) + insert.replaceAll("\n", ending) + text.slice(end);
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
}

/** Where the line's ending begins. */
export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : text[end - 1] === "\r" ? end - 1 : end;
}

export function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, at), at))![0];
}

export function startsLine(text: string, at: number): boolean {
  return indentAt(text, at).length === at - lineStart(text, at);
}

/** Takes out every line that a span touches. */
export function withoutLines(text: string, [start, end]: [number, number]): string {
  const next = text.indexOf("\n", end);
  const before = text.slice(0, lineStart(text, start));
  return next < 0 ? before.replace(/\r?\n$/, "") : before + text.slice(next + 1);
}

/** `line 3`, for a message that must not quote the file. */
export function lineOf(text: string, at: number): string {
  return `line ${text.slice(0, at).split("\n").length}`;
}
