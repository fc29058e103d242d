/** CSV that a spreadsheet shows as text and never runs. */

/** What a spreadsheet would take for a formula, and the escape itself, so that it can be undone. */
const NEEDS_ESCAPE = /^(\s*[=+\-@＝＋－＠]|['\t\r\n])/;

/** One record, without its line end. Text that needs it gets an apostrophe in front. */
export function csvLine(cells: readonly (string | number)[]): string {
  return cells.map((cell) => {
    const safe = typeof cell === "string" && NEEDS_ESCAPE.test(cell) ? `'${cell}` : String(cell);
    return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  }).join(",");
}

/** The text that a parsed cell of {@link csvLine} was made from. */
export function unescapeCell(cell: string): string {
  return cell.startsWith("'") ? cell.slice(1) : cell;
}
