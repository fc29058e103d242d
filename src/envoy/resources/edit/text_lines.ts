import { Buffer } from "node:buffer";

interface Line {
  /** Its bytes, one character each, so that text in any encoding survives. */
  raw: string;
  ending: string;
}

const BOM = "\xef\xbb\xbf";

/** A file as lines. Those that are not replaced keep every byte, with their own line ending. */
export class TextLines {
  /** Each line without its ending. */
  texts: readonly string[];
  #lines: Line[];
  readonly #bom: string;
  readonly #ending: string;
  /** The file's last line has no ending, and so it stays. */
  readonly #open: boolean;

  constructor(bytes: Uint8Array) {
    const whole = Buffer.from(bytes).toString("latin1");
    this.#bom = whole.startsWith(BOM) ? BOM : "";
    const parts = whole.slice(this.#bom.length).split(/(\r?\n)/);
    this.#ending = parts[1] ?? "\n";
    this.#open = parts.at(-1) !== "";
    this.#lines = [];
    for (let at = 0; at < parts.length - (this.#open ? 0 : 1); at += 2) {
      this.#lines.push({ raw: parts[at]!, ending: parts[at + 1] ?? this.#ending });
    }
    this.texts = this.#lines.map(({ raw }) => Buffer.from(raw, "latin1").toString());
  }

  /** The numbers, from 0, of the lines that pass a test. */
  find(test: (text: string, at: number) => boolean): number[] {
    return this.texts.flatMap((text, at) => test(text, at) ? [at] : []);
  }

  /** Puts `texts` in place of `count` lines. Where they are the same, nothing changes. */
  splice(start: number, count: number, texts: readonly string[]): void {
    if (count === texts.length && texts.every((text, at) => text === this.texts[start + at])) {
      return;
    }
    const ending = (count > 0 ? this.#lines[start]?.ending : undefined) ?? this.#ending;
    const added = texts.map((text) => ({ raw: Buffer.from(text).toString("latin1"), ending }));
    this.#lines = this.#lines.slice(0, start).concat(added, this.#lines.slice(start + count));
    this.texts = this.texts.slice(0, start).concat(texts, this.texts.slice(start + count));
  }

  remove(numbers: readonly number[]): void {
    const gone = new Set(numbers);
    this.#lines = this.#lines.filter((_, at) => !gone.has(at));
    this.texts = this.texts.filter((_, at) => !gone.has(at));
  }

  /** Adds lines after or before one that fits a pattern, or else at the end. */
  insert(texts: readonly string[], { after, before }: { after?: string; before?: string }): void {
    const source = after ?? before;
    const pattern = source === undefined ? undefined : new RegExp(source);
    const fitting = this.find((text) => pattern?.test(text) ?? false);
    const at = after === undefined ? fitting[0] : fitting.map((own) => own + 1).at(-1);
    this.splice(at ?? this.texts.length, 0, texts);
  }

  bytes(): Uint8Array {
    const last = this.#lines.length - 1;
    const parts = this.#lines.map(({ raw, ending }, at) =>
      at === last && this.#open && raw !== "" ? raw : raw + ending
    );
    return Buffer.from(this.#bom + parts.join(""), "latin1");
  }
}
