/** Attributes of the types that fetch from a URL. */
import { z } from "zod/v4";
import { parsed } from "../../lib/scalars.ts";
import { oneLine } from "./attributes.ts";

export interface Checksum {
  algorithm: "sha256" | "sha512";
  hex: string;
}

export const webUrl = parsed(
  "an http or https URL",
  (typed) => /^https?:\/\/\S+$/i.test(typed) && URL.canParse(typed) ? typed : undefined,
);

export const checksum = parsed(
  "a SHA-256 or SHA-512 digest in hexadecimal, such as sha256:9f86d0...",
  (typed): Checksum | undefined => {
    const [, short, long] = /^(?:(?:sha256:)?([\da-f]{64})|(?:sha512:)?([\da-f]{128}))$/
      .exec(typed.toLowerCase()) ?? [];
    if (short) return { algorithm: "sha256", hex: short };
    return long ? { algorithm: "sha512", hex: long } : undefined;
  },
);

export const headers = z.record(z.string().regex(/^[\w-]+$/), oneLine).optional()
  .describe("For the request, such as `Authorization`. They follow no redirect to another site.");
