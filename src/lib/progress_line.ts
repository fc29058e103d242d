let shown = false;

/** Keeps one line of our own words at the foot of a terminal. A pipe gets none. */
export function showProgress(text: string): void {
  if (!Deno.stderr.isTerminal()) return;
  const line = text.slice(0, Math.max(20, Deno.consoleSize().columns - 1));
  Deno.stderr.writeSync(new TextEncoder().encode(`\r\x1b[K${line}`));
  shown = true;
}

export function clearProgress(): void {
  if (shown) Deno.stderr.writeSync(new TextEncoder().encode("\r\x1b[K"));
  shown = false;
}
