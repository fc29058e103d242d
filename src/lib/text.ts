/**
 * Decodes a text file however an editor saved it: UTF-8 with or without a byte-order mark, UTF-16
 * with one, or else Windows-1252. Line ends become `\n`.
 */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes).replace(/\r\n?/g, "\n");
}

function decode(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/** Spells out control characters, so that text from a host cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).padStart(2, "0")}`;
  });
}

/** Cuts text to at most `limit` characters, and marks the cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).toWellFormed()}…`;
}

/** Any text as one printable line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const start = text.slice(0, 4 * limit).toWellFormed();
  return clip(printable(start.replace(/[\s\u0085]+/g, " ").trim()), limit);
}

/** `1 envoy`, `3 envoys`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  // The first call of `toLocaleString` costs a command 20 ms.
  const digits = String(amount).replace(/(?<=^-?\d+)(?=(\d{3})+(\.|$))/g, ",");
  return `${digits} ${amount === 1 ? noun : plural}`;
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Orders by code unit, which unlike `localeCompare` is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
