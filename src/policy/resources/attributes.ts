/** Attributes that several types of resource share. */
import { normalize, parse } from "node:path";
import { z } from "zod/v4";
import { asText, choice, parsed } from "../../lib/scalars.ts";

/** Absolute here or on Windows, since the server does not know which the host is. */
const ABSOLUTE = /^(\/|[A-Za-z]:[\\/])/;

export const absolutePath = asText(
  z.string().max(4096)
    .regex(ABSOLUTE, "must be an absolute path")
    .regex(/^[^\0\n]*$/, "must be one line")
    .refine((path) => !path.split(/[\\/]/).includes(".."), 'must not contain ".."')
    .overwrite((path) => {
      const clean = normalize(path);
      return clean === parse(clean).root ? clean : clean.replace(/[\\/]+$/, "");
    }),
);

/** A path that a resource may create, replace or remove, which the root is not. */
export const managedPath = absolutePath.refine(
  (path) => path !== parse(path).root,
  "must not be the root of the file system",
);

/** Octal however it is typed. */
export const mode = parsed("an octal mode such as 0644", (typed) => {
  const digits = /^(?:0o|0)?([0-7]{3,4})$/.exec(typed)?.[1] ?? /^0+$/.exec(typed)?.[0];
  return digits === undefined ? undefined : parseInt(digits, 8);
});

const account = asText(z.string().regex(/^[^\0\n:]+$/, "must be a name or a number"));

export const ownership = {
  owner: account.optional().describe("A user's name or id. Left as it is when not given."),
  group: account.optional().describe("A group's name or id. Left as it is when not given."),
};

export const presence = choice(["present", "absent"]).default("present")
  .describe("`absent` removes it.");
