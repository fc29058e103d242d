import { Buffer } from "node:buffer";
import { mapStrings } from "./values.ts";

export const MASK = "********";

/** Masking anything shorter would garble ordinary text, and so give the value away. */
const SHORTEST = 4;
/** Where `BoundedOutput` or `clip` cut text short. */
const CUT = /\n\[\.\.\. [^\n\]]* cut \.\.\.\]\n|…/g;

/** Hides known secrets in text: whole, line by line, in their usual encodings, and where cut. */
export class Masker {
  readonly #forms: string[];

  constructor(secrets: Iterable<string> = []) {
    const forms = new Set([...secrets].flatMap(formsOf));
    this.#forms = [...forms].filter((form) => form.length >= SHORTEST);
  }

  /** The most characters that one secret can take up, for whoever masks a stream in pieces. */
  get longest(): number {
    return this.#forms.reduce((most, { length }) => Math.max(most, length), 0);
  }

  mask(text: string): string {
    if (this.#forms.length === 0) return text;
    let masked = "";
    let done = 0;
    // Secrets may overlap, and no part of either may be left.
    for (const [start, end] of [...this.#spans(text)].sort(([a], [b]) => a - b)) {
      if (start >= done) masked += text.slice(done, start) + MASK;
      done = Math.max(done, end);
    }
    return masked + text.slice(done);
  }

  /** Masks every string inside a value. */
  maskAll<T>(value: T): T {
    return this.#forms.length === 0 ? value : mapStrings(value, (text) => this.mask(text));
  }

  *#spans(text: string): Generator<[start: number, end: number]> {
    const edges: number[] = [];
    // Only so many are looked at, and text full of ellipses must not crowd out the real cut.
    const cuts = [...text.matchAll(CUT)].sort(([a], [b]) => b.length - a.length);
    for (const { index, 0: mark } of cuts) edges.push(index, index + mark.length);
    for (const form of this.#forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) {
        yield [at, at + form.length];
      }
      for (const edge of edges.slice(0, 200)) yield* piecesAt(text, edge, form);
    }
  }
}

/** The start of a secret that ends at an edge, and the end of one that starts there. */
function* piecesAt(text: string, edge: number, form: string): Generator<[number, number]> {
  const before = text.slice(Math.max(0, edge - form.length), edge);
  const head = form.slice(0, SHORTEST);
  for (let at = before.indexOf(head); at >= 0; at = before.indexOf(head, at + 1)) {
    if (form.startsWith(before.slice(at))) yield [edge - before.length + at, edge];
  }
  const after = text.slice(edge, edge + form.length);
  const tail = form.slice(-SHORTEST);
  for (let at = after.indexOf(tail); at >= 0; at = after.indexOf(tail, at + 1)) {
    if (form.endsWith(after.slice(0, at + SHORTEST))) yield [edge, edge + at + SHORTEST];
  }
}

function formsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n/).map((line) => line.trim());
  // Its last character depends on what follows, such as the newline that `echo` adds.
  const base64 = secret.length < SHORTEST
    ? ""
    : Buffer.from(secret).toString("base64").replace(/.=+$/, "");
  return [
    secret,
    // A short line of a longer secret, such as a lone brace, is no secret by itself.
    ...lines.filter((line) => lines.length === 1 || line.length >= 2 * SHORTEST),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret.toWellFormed()),
    secret.replaceAll("'", "'\\''"),
    base64,
    // As `base64` and `openssl base64` break their lines.
    ...[/.{76}(?=.)/g, /.{64}(?=.)/g].map((line) => base64.replace(line, "$&\n")),
  ];
}
