export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = {
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
  w: 7 * DAY,
  y: 365 * DAY,
};
const PART = /(\d+(?:\.\d+)?) ?(ms|[smhdwy]) ?/gy;
const LONGEST = 100 * 365 * DAY;

/** Reads `90s`, `1h30m`, `7d` or `0` as milliseconds. Anything else is `undefined`. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  let total = 0;
  let consumed = 0;
  for (const [part, amount, unit] of text.matchAll(PART)) {
    total += Number(amount) * UNITS[unit!]!;
    consumed += part.length;
  }
  const whole = consumed > 0 && consumed === text.length;
  return whole && total <= LONGEST ? Math.round(total) : undefined;
}

/** Writes milliseconds in their two largest units: `1h30m`, `45s`, `120ms`. */
export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  const parts: string[] = [];
  let rest = ms;
  for (const unit of ["d", "h", "m", "s"]) {
    const amount = Math.floor(rest / UNITS[unit]!);
    rest -= amount * UNITS[unit]!;
    if (amount > 0 || parts.length > 0) parts.push(amount > 0 ? `${amount}${unit}` : "");
  }
  return parts.slice(0, 2).join("");
}
