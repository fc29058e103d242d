/** Milliseconds since the epoch. Passed as an argument so that tests of expiry never sleep. */
export type Clock = () => number;

/** An RFC 3339 timestamp in UTC. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}

/** Like {@link timestamp}, and `null` for something that has not happened. */
export function timestampOrNull(ms: number | null): string | null {
  return ms === null ? null : timestamp(ms);
}

/** The date in UTC, as `2030-01-31`. */
export function dateOf(ms: number): string {
  return timestamp(ms).slice(0, 10);
}
