import { z } from "zod/v4";
import { asText, flag, listOf, nonEmptyText } from "../../lib/scalars.ts";
import { presence, shortName } from "./attributes.ts";
import { atMostOneOf, requiredWhenPresent, resourceType } from "./resource_type.ts";

const word = asText(z.string().regex(/^[^\s\0]+$/, "must be one word"));

export const repository = resourceType({
  name: "repository",
  summary: "A source of packages for the host's own manager. Its lists are fetched before the " +
    "next package is installed.",
  example: "repository: pgdg\nurl: https://apt.postgresql.org/pub/repos/apt\n" +
    'suites: "{{ traits.os.codename }}-pgdg"\ncomponents: main\nkey_source: pgdg.asc',
  attributes: () => ({
    repository: shortName.describe("Its name. With Homebrew, the tap is `muster/NAME`."),
    state: presence,
    url: asText(z.string().regex(/^([a-z][\w+]*:)?\/[^\s\0]*$/, "must be a URL")).optional()
      .describe("Where it is. Required unless `absent`."),
    suites: listOf(word).optional().describe(
      "For apt, which needs one. A flat repository has `./`.",
    ),
    components: listOf(word).optional().describe("For apt."),
    architectures: listOf(word).optional().describe("For apt."),
    key: nonEmptyText.optional().describe("The public key that signs it, as text."),
    key_source: nonEmptyText.optional().describe("Or a path under `files/` with that key."),
    key_name: asText(z.string().regex(/^\w[\w.@+-]*\.pub$/, "must be a file's name, ending .pub"))
      .optional().describe("For apk, which finds a key by the name that its signer gave it."),
    trusted: flag.optional().describe("Or check no signature at all."),
  }),
  assets: { key_source: "files" },
  claims: "repository",
  conflicts: (given) => [
    ...requiredWhenPresent(given, "url"),
    ...atMostOneOf(given, ["key", "key_source"]),
  ],
});
