/** Attributes that several types of resource share. */
import { normalize, parse } from "node:path";
import { z } from "zod/v4";
import { asText, choice, flag, integer, parsed } from "../../lib/scalars.ts";
import type { Thing } from "./resource_type.ts";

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

export const oneLine = asText(z.string().regex(/^[^\0\r\n]*$/, "must be one line"));

export const pattern = asText(
  z.string().min(1).refine(isPattern, "must be a regular expression, as JavaScript writes them"),
);

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

export const validate = asText(z.string().regex(/%s/, "must have %s where the file's path goes"))
  .optional()
  .describe(
    "A command that must accept the new content before it replaces the old, with `%s` for its " +
      "path. A dry run does not run it.",
  );

/** For resources that change a part of a file and leave the rest. */
export const editing = {
  path: managedPath.describe("The file. It keeps its owner, its mode and every other byte."),
  state: presence,
  create: flag.default(false).describe("Make the file, with mode 0644, if it is missing."),
  validate,
};

/** What such a resource leaves on a host. */
export function partOf(path: string, part: string): Thing[] {
  return [{ name: `${path}: ${part}`, within: path }];
}

/** Where something new goes in a file. */
export const placement = {
  after: pattern.optional().describe("When new, it goes after the last line that matches this."),
  before: pattern.optional().describe(
    "Or before the first line that matches this. With neither, or no match, it goes at the end.",
  ),
};

/** The name of a user or a group, which no program can take for an option or an id. */
export const accountName = asText(
  z.string().regex(/^[A-Za-z_][\w.-]{0,31}\$?$/, "must be a name such as deploy or www-data"),
);

export const accountId = integer(0, 2 ** 32 - 2);

/** A name that is safe as part of a file's name. */
export const shortName = asText(
  z.string().regex(/^\w[\w.-]{0,99}$/, "must be letters, digits, ., - and _"),
);

export const dnsName = asText(
  z.string().max(253).regex(/^\w[\w-]*(\.\w[\w-]*)*$/, "must be a name such as db-1.example.org"),
);
