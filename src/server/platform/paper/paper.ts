/** A formal document, apart from whether it becomes a page of HTML or a PDF. */

export const INKS = {
  plain: "#1c2330",
  muted: "#5a6475",
  rule: "#d9dde4",
  good: "#17753f",
  warn: "#9a5b00",
  bad: "#b3261e",
  info: "#2457c5",
  idle: "#6b7482",
} as const;
export type Ink = keyof typeof INKS;

/** Text may have several lines. */
export type Cell = string | { text: string; ink: Ink };

export type Block =
  | { kind: "heading"; text: string }
  | { kind: "text"; text: string; ink?: Ink }
  | { kind: "facts"; facts: [label: string, value: string][] }
  /** Parts of a whole, with a legend. */
  | { kind: "bar"; parts: { label: string; size: number; ink: Ink }[] }
  /** The widths are percentages. */
  | { kind: "table"; columns: [head: string, width: number][]; rows: Cell[][] };

export interface Paper {
  title: string;
  subtitle: string;
  /** At the foot of each page. */
  footer: string;
  blocks: Block[];
}

/** What the worker that makes a PDF is sent. */
export interface PdfOrder {
  paper: Paper;
  made: Date;
}

export type PdfAnswer = { pdf: Uint8Array<ArrayBuffer> } | { error: string };
