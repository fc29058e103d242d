/** Schemas for fields that many routes share. */
import { z } from "zod/v4";
import { parseDuration } from "../lib/duration.ts";

/** An RFC 3339 time in a response. */
export const time = z.iso.datetime();

/** An RFC 3339 time in a request, in any zone. */
export const givenTime = z.iso.datetime({
  offset: true,
  error: "must be an RFC 3339 time such as 2030-01-31T18:00:00Z",
});

export const givenDuration = z.string().refine(
  (text) => Boolean(parseDuration(text)),
  "must be a duration such as 30m, 24h or 7d",
);

export const sha256Hex = z.string().regex(/^[0-9a-f]{64}$/, "must be 64 hexadecimal digits");

const LABEL = "[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?";

/** A DNS name. It is stored in lower case, without a final dot. */
export const hostname = z.string().max(254)
  .overwrite((name) => name.toLowerCase().replace(/\.$/, ""))
  .regex(
    new RegExp(`^${LABEL}(?:\\.${LABEL})*$`),
    "must be a DNS name: letters, digits and hyphens, with dots between labels",
  );

export const hostnameGlob = z.string().min(1).max(1024).regex(
  /^[\w.*?[\]{},!^-]*$/,
  "must be a hostname, or a glob over hostnames such as web-*",
).refine(
  (glob) => !/^!|,/.test(glob.replace(/\{[^{}]*\}/g, "x")),
  "must be one glob, with no comma outside {a,b} and no leading !",
);

export const queryFlag = z.stringbool({ error: "must be true or false" }).default(false);

export const queryInteger = z.preprocess(
  (value) => typeof value === "string" && /^-?\d{1,15}$/.test(value) ? Number(value) : value,
  z.number().int(),
);

/** A page size. One outside 1 to `most` is brought into range, not refused. */
export function pageLimit(usual: number, most: number): z.ZodType<number, unknown> {
  return queryInteger.default(usual)
    .transform((limit) => Math.min(Math.max(limit, 1), most))
    .describe(`Default ${usual}, at most ${most}`);
}

export const pageOffset = queryInteger.refine((offset) => offset >= 0, "must be at least 0")
  .default(0);

export const problem = z.object({
  file: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
  message: z.string(),
});

/** The body of every error response. */
export const errorBody = z.looseObject({ message: z.string(), hint: z.string().optional() });
