import { nonEmptyText } from "../../lib/scalars.ts";
import { managedPath, presence } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const symlink = resourceType({
  name: "symlink",
  summary: "A symbolic link. A file in its way is kept beside it as `.NAME.muster-saved-TIME`; " +
    "a folder in its way is a failure.",
  example: "path: /srv/app/current\ntarget: releases/42",
  attributes: () => ({
    path: managedPath.describe("Where the link is."),
    state: presence,
    target: nonEmptyText.optional().describe("What it points to. Required unless `absent`."),
  }),
  claims: "path",
  conflicts: (given) => requiredWhenPresent(given, "target"),
});
