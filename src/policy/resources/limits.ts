import type { z } from "zod/v4";
import { parseDuration, SECOND } from "../../lib/duration.ts";
import { integer, parsed } from "../../lib/scalars.ts";

export const DEFAULT_RETRY_DELAY_MS = 5 * SECOND;

/** Milliseconds, and more than none. */
export const timeSpan = parsed(
  "a number of seconds, or a duration such as 10m",
  (typed) => (/^\d{1,9}$/.test(typed) ? Number(typed) * SECOND : parseDuration(typed)) || undefined,
);

/** The attributes that every type has. Unlike `when` or `notify`, they may be templates. */
export const LIMITS = {
  timeout: timeSpan.optional().describe(
    "For one try, in seconds or as `10m`. Then its programs are ended and it fails. It replaces " +
      "the limits that a type puts on them.",
  ),
  retries: integer(0, 100).optional().describe("How many more times to try after a failure."),
  retry_delay: timeSpan.optional().describe("The wait before each retry. 5s when not given."),
};
export type Limits = z.output<z.ZodObject<typeof LIMITS>>;
