import { managedPath, mode, ownership, presence } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

export const directory = resourceType({
  name: "directory",
  summary: "A folder, with any missing parents. `absent` removes it with all that it holds.",
  example: "path: /srv/app\nmode: 2775\ngroup: www-data",
  attributes: () => ({
    path: managedPath.describe("Where it is."),
    state: presence,
    mode: mode.optional().describe("Octal. When not given, a new folder gets 0755."),
    ...ownership,
  }),
  claims: "path",
});
