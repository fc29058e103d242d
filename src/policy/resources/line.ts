import { sha256 } from "../../lib/digest.ts";
import { editing, oneLine, partOf, pattern, placement } from "./attributes.ts";
import { atMostOneOf, requiredWhenPresent, resourceType } from "./resource_type.ts";

export const line = resourceType({
  name: "line",
  summary: "One line of a file. `absent` removes every line that equals `line` or fits `match`.",
  example: 'path: /etc/ssh/sshd_config\nline: PermitRootLogin no\nmatch: "^#?PermitRootLogin "\n' +
    "validate: sshd -t -f %s",
  attributes: () => ({
    ...editing,
    line: oneLine.optional().describe("The whole line."),
    match: pattern.optional().describe(
      "A regular expression. The first line that fits it is replaced, and later ones are removed.",
    ),
    ...placement,
  }),
  leaves: ({ path, match, line }) =>
    partOf(path, `line ${sha256(match ?? line ?? "").slice(0, 8)}`),
  commands: ["validate"],
  conflicts: (given) => [
    ...atMostOneOf(given, ["after", "before"]),
    ...requiredWhenPresent("match" in given ? given : { ...given, state: "present" }, "line"),
  ],
});
