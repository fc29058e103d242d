import { z } from "zod/v4";
import { asText, flag, integer } from "../../lib/scalars.ts";
import { accountName, managedPath, presence } from "./attributes.ts";
import { timeSpan } from "./limits.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

/** No option, and no `helper::address`, which would name a program to run. */
const REPOSITORY =
  /^((https?|ssh|git|file):\/\/[^\s-]\S*|(\w[\w.-]*@)?\w[\w.-]*:(?!:|\/\/)\S+|\/[^\0\r\n]*)$/;

export const git = resourceType({
  name: "git",
  summary: "A checkout of a repository, on a detached head. Edits to its tracked files are put " +
    "in git's stash and undone. Untracked files stay.",
  example: "path: /srv/app\nrepo: https://git.example.org/app.git\nref: v2.1\nuser: deploy",
  attributes: () => ({
    path: managedPath.describe("The folder. It must be missing, empty or a checkout."),
    state: presence,
    repo: asText(z.string().regex(REPOSITORY, "must be an https, ssh, git or file URL, or a path"))
      .optional().describe("Where it comes from. Required unless `absent`."),
    ref: asText(z.string().regex(/^\w[\w./+@-]*$/, "must be a branch, a tag or a whole commit id"))
      .prefault("HEAD").describe("A branch, a tag or a whole commit id."),
    user: accountName.optional().describe("Who owns it. Git runs as them, with their keys."),
    depth: integer(1).optional().describe("Fetch only this many commits."),
    submodules: flag.default(false).describe("Check out its submodules too."),
    refresh: timeSpan.prefault("5m").describe("How often to ask where a branch or a tag points."),
  }),
  claims: "path",
  sharesPath: true,
  conflicts: (given) => requiredWhenPresent(given, "repo"),
});
