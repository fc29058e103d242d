import { z } from "zod/v4";
import { asText } from "../../lib/scalars.ts";
import { editing, oneLine, partOf } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const ini = resourceType({
  name: "ini",
  summary: "One `key = value` setting. Its spacing and a comment after it are kept, and repeats " +
    "of the key in its section are removed. Names are compared with their case.",
  example: "path: /etc/php/8.4/fpm/php.ini\nsection: PHP\nkey: memory_limit\nvalue: 256M",
  attributes: () => ({
    ...editing,
    section: asText(z.string().trim().regex(/^[^\0\r\n\]]+$/, "must be a name, without brackets"))
      .optional().describe("Added if it is missing. When not given, the part above any section."),
    key: asText(
      z.string().trim().regex(/^[^\0\r\n=#;[][^\0\r\n=]*$/, 'must be a name, without "="'),
    ).describe("The setting's name."),
    value: oneLine.optional().describe("Written as it is, unquoted. Required unless `absent`."),
  }),
  leaves: ({ path, section, key }) => partOf(path, section ? `[${section}] ${key}` : key),
  commands: ["validate"],
  conflicts: (given) => requiredWhenPresent(given, "value"),
});
