import { flag, listOf, nonEmptyText } from "../../lib/scalars.ts";
import { managedPath, mode, ownership, presence } from "./attributes.ts";
import { refused, resourceType } from "./resource_type.ts";

export const directory = resourceType({
  name: "directory",
  summary: "A folder, with any missing parents. `absent` removes it with all that it holds.",
  example: "path: /srv/app\nmode: 2775\ngroup: www-data",
  attributes: () => ({
    path: managedPath.describe("Where it is."),
    state: presence,
    mode: mode.optional().describe("Octal. When not given, a new folder gets 0755."),
    ...ownership,
    recursive: flag.optional().describe(
      "Give all below it the `owner` and `group`, folders the `mode`, and files the `file_mode`.",
    ),
    file_mode: mode.optional().describe("With `recursive`. Left as it is when not given."),
    purge: flag.optional().describe("Remove all below it that no resource on the host manages."),
    keep: listOf(nonEmptyText).optional()
      .describe("With `purge`, globs of what stays too, from the folder: `*.local`, `cache/**`."),
  }),
  claims: "path",
  conflicts: (given) => [
    ..."recursive" in given ? [] : refused(given, "file_mode", 'needs "recursive"'),
    ..."purge" in given ? [] : refused(given, "keep", 'needs "purge"'),
  ],
});
