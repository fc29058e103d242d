import { anyMap, nonEmptyText } from "../../lib/scalars.ts";
import { absolutePath, presence } from "./attributes.ts";
import { oneWhenPresent, resourceType } from "./resource_type.ts";

export const custom = resourceType({
  name: "custom",
  summary: "A type of your own: an executable that [checks and applies](../extending.md).",
  example: "source: pg_role\nid: shop\nparams: { login: true }",
  attributes: () => ({
    source: nonEmptyText.optional().describe("A path under `files/`, to run."),
    executable: absolutePath.optional().describe("Or a path on the host."),
    state: presence.describe("Passed on to it."),
    id: nonEmptyText.optional()
      .describe("Names what it manages. With one, that is listed once it is orphaned."),
    params: anyMap.optional().describe("Passed on to it."),
  }),
  assets: { source: "files" },
  runWhenChecked: ["source", "executable", "state", "id", "params"],
  reactsToNotify: true,
  leaves: ({ source, executable, id }) => id ? [{ name: `${source ?? executable}: ${id}` }] : [],
  conflicts: (given) => oneWhenPresent({ ...given, state: "present" }, ["source", "executable"]),
});
