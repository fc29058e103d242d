import { nonEmptyText } from "../../lib/scalars.ts";
import { oneWhenPresent, resourceType } from "./resource_type.ts";

export const assert = resourceType({
  name: "assert",
  summary: "Fails, and so stops its configcrate, unless something is true. It changes nothing.",
  example: "that: traits.hardware.cpu_count >= 4\nmessage: the database needs four cores",
  attributes: () => ({
    that: nonEmptyText.optional().describe("A condition, written as for `when`."),
    command: nonEmptyText.optional()
      .describe("Or a shell command that must succeed within a minute. A dry run runs it too."),
    message: nonEmptyText.optional().describe("What to report when it fails."),
  }),
  commands: ["command"],
  conditions: ["that"],
  runWhenChecked: ["command"],
  conflicts: (given) => oneWhenPresent(given, ["that", "command"]),
});
