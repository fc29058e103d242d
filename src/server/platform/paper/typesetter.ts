/** Sets a paper on A4 pages, in the fonts that every PDF reader has. */
import {
  PDFDocument,
  type PDFFont,
  type PDFPage,
  type RGB,
  rgb,
  StandardFonts,
} from "@cantoo/pdf-lib";
import { type Block, type Cell, type Ink, INKS, type Paper } from "./paper.ts";

const PAGE = { width: 595.28, height: 841.89, margin: 50 };
const WIDTH = PAGE.width - 2 * PAGE.margin;
const FOOT = PAGE.margin + 10;
const LEADING = 1.35;
const CELL = { size: 8.5, padding: 3.5, gap: 8 };

interface Style {
  size: number;
  bold?: boolean;
  ink?: Ink;
}

type Columns = readonly (readonly [head: string, width: number])[];

/** Not for the main thread: use `paperPdf`. */
export async function typeset(paper: Paper, made: Date): Promise<Uint8Array<ArrayBuffer>> {
  const pdf = await PDFDocument.create({ updateMetadata: false });
  pdf.setTitle(paper.title);
  pdf.setProducer("Muster");
  pdf.setLanguage("en");
  pdf.setCreationDate(made);
  const setter = new Typesetter(pdf);
  setter.paragraph(paper.title, { size: 20, bold: true });
  setter.paragraph(paper.subtitle, { size: 10, ink: "muted" });
  for (const block of paper.blocks) setter.set(block);
  setter.finish(paper.footer);
  return new Uint8Array(await pdf.save());
}

class Typesetter {
  readonly #fonts: [regular: PDFFont, bold: PDFFont];
  /** By font, for each character that it has, at size 1. */
  readonly #widths: Map<string, number>[];
  #page!: PDFPage;
  #inUse: { page: PDFPage; font: PDFFont } | undefined;
  #y = 0;
  #replaced = false;

  constructor(private readonly pdf: PDFDocument) {
    const { Helvetica, HelveticaBold } = StandardFonts;
    this.#fonts = [pdf.embedStandardFont(Helvetica), pdf.embedStandardFont(HelveticaBold)];
    this.#widths = this.#fonts.map((font) =>
      new Map(
        font.getCharacterSet().map((code) => String.fromCodePoint(code))
          .map((character) => [character, font.widthOfTextAtSize(character, 1)]),
      )
    );
    this.#newPage();
  }

  set(block: Block): void {
    switch (block.kind) {
      case "heading":
        this.#y -= 12;
        this.#need(80);
        return this.paragraph(block.text, { size: 13, bold: true });
      case "text":
        return this.paragraph(block.text, { size: 9.5, ink: block.ink });
      case "facts":
        return this.#table(
          [["", 25], ["", 75]],
          block.facts.map(([text, value]) => [{ text, ink: "muted" }, value]),
        );
      case "bar":
        return this.#bar(block.parts);
      case "table":
        return this.#table(block.columns, block.rows);
    }
  }

  paragraph(text: string, style: Style): void {
    for (const line of this.#wrap(text, WIDTH, style)) {
      this.#need(style.size * LEADING);
      this.#write(line, PAGE.margin, style);
      this.#y -= style.size * LEADING;
    }
    this.#y -= 6;
  }

  finish(footer: string): void {
    const style: Style = { size: 7.5, ink: "muted" };
    if (this.#replaced) {
      this.paragraph(
        "A ? stands for a character that this font lacks. The HTML form has it.",
        style,
      );
    }
    const pages = this.pdf.getPages();
    for (const [at, page] of pages.entries()) {
      [this.#page, this.#y] = [page, PAGE.margin - 8];
      const number = `Page ${at + 1} of ${pages.length}`;
      this.#write(this.#wrap(footer, WIDTH - 70, style)[0]!, PAGE.margin, style);
      this.#write(number, PAGE.margin + WIDTH - this.#measure(number, style), style);
    }
  }

  #bar(parts: Extract<Block, { kind: "bar" }>["parts"]): void {
    const total = parts.reduce((sum, { size }) => sum + size, 0) || 1;
    this.#need(45);
    let [x, legendX] = [PAGE.margin, PAGE.margin];
    const y = this.#y - 12;
    this.#y -= 19;
    for (const { label, size, ink } of parts) {
      const [width, style] = [WIDTH * size / total, { size: 9.5, bold: true, ink }];
      if (size > 0) this.#page.drawRectangle({ x, y, width, height: 12, color: this.#colour(ink) });
      this.#write(`${label}: ${size}`, legendX, style);
      x += width;
      legendX += this.#measure(`${label}: ${size}`, style) + 18;
    }
    this.#y -= 22;
  }

  #table(columns: Columns, rows: Cell[][]): void {
    const head = (): void => {
      if (columns.every(([text]) => text === "")) return;
      this.#row(columns, columns.map(([text]) => ({ text, ink: "muted" })), () => {});
    };
    this.#need(50);
    head();
    for (const row of rows) this.#row(columns, row, head);
    this.#y -= 10;
  }

  /** A row stays on one page unless it is long. `onNewPage` repeats the heading. */
  #row(columns: Columns, row: Cell[], onNewPage: () => void): void {
    let end = PAGE.margin;
    const cells = row.map((cell, at) => {
      const width = WIDTH * columns[at]![1] / 100;
      const { text, ink } = typeof cell === "string" ? { text: cell, ink: undefined } : cell;
      const style = { size: CELL.size, bold: ink !== undefined, ink };
      return { x: (end += width) - width, style, lines: this.#wrap(text, width - CELL.gap, style) };
    });
    const [count, step] = [
      Math.max(...cells.map(({ lines }) => lines.length)),
      CELL.size * LEADING,
    ];
    if (this.#need(Math.min(count, 12) * step + 2 * CELL.padding)) onNewPage();
    this.#y -= CELL.padding;
    for (let at = 0; at < count; at++, this.#y -= step) {
      if (this.#need(step)) onNewPage();
      for (const { x, style, lines } of cells) if (lines[at]) this.#write(lines[at]!, x, style);
    }
    const y = this.#y -= CELL.padding;
    this.#page.drawLine({
      start: { x: PAGE.margin, y },
      end: { x: PAGE.margin + WIDTH, y },
      thickness: 0.5,
      color: this.#colour("rule"),
    });
  }

  /** Breaks at spaces, and inside a word that is wider than the line. */
  #wrap(text: string, width: number, style: Style): string[] {
    const known = this.#widths[Number(style.bold ?? false)]!;
    return text.normalize().split("\n").flatMap((paragraph) => {
      const lines: string[] = [];
      let [line, used] = ["", 0];
      for (const given of paragraph) {
        const character = known.has(given) ? given : /\s/.test(given) ? " " : "?";
        this.#replaced ||= character === "?" && given !== "?";
        const advance = known.get(character)! * style.size;
        if (used + advance > width && character !== " ") {
          const cut = line.lastIndexOf(" ") + 1 || line.length;
          lines.push(line.slice(0, cut));
          used = this.#measure(line = line.slice(cut), style);
        }
        line += character;
        used += advance;
      }
      return [...lines, line];
    });
  }

  #measure(text: string, { size, bold = false }: Style): number {
    return [...text].reduce((sum, own) => sum + this.#widths[Number(bold)]!.get(own)! * size, 0);
  }

  #write(text: string, x: number, { size, bold = false, ink = "plain" }: Style): void {
    // Choosing a font for each line would add a copy of its entry to the page each time.
    const font = this.#fonts[Number(bold)]!;
    if (this.#inUse?.page !== this.#page || this.#inUse.font !== font) this.#page.setFont(font);
    this.#inUse = { page: this.#page, font };
    this.#page.drawText(text, { x, y: this.#y - size, size, color: this.#colour(ink) });
  }

  #colour(ink: Ink): RGB {
    const part = (at: number): number => parseInt(INKS[ink].slice(at, at + 2), 16) / 255;
    return rgb(part(1), part(3), part(5));
  }

  /** Says whether that took a new page. */
  #need(height: number): boolean {
    if (this.#y - height >= FOOT) return false;
    this.#newPage();
    return true;
  }

  #newPage(): void {
    this.#page = this.pdf.addPage([PAGE.width, PAGE.height]);
    this.#y = PAGE.height - PAGE.margin;
  }
}
