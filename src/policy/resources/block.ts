import { z } from "zod/v4";
import { asText, text } from "../../lib/scalars.ts";
import { editing, partOf, placement } from "./attributes.ts";
import { atMostOneOf, requiredWhenPresent, resourceType } from "./resource_type.ts";

const label = asText(z.string().trim().regex(/^[^\0\r\n]+$/, "must be one line of text"));

export const block = resourceType({
  name: "block",
  summary: "Lines of a file, between `# BEGIN muster: MARKER` and `# END muster: MARKER`. " +
    "If those two do not pair up, the file is left alone.",
  example: "path: /etc/hosts\nmarker: databases\ncontent: |\n  10.0.0.5 db-1\n  10.0.0.6 db-2",
  attributes: () => ({
    ...editing,
    marker: label.describe("Tells this block from others in the file."),
    content: text.optional().describe("The lines. Required unless `absent`."),
    comment: label.prefault("#").describe("What starts a comment in this file."),
    ...placement,
  }),
  leaves: ({ path, marker }) => partOf(path, marker),
  commands: ["validate"],
  conflicts: (given) => [
    ...atMostOneOf(given, ["after", "before"]),
    ...requiredWhenPresent(given, "content"),
  ],
});
