import { z } from "zod/v4";
import { asText, choice, flag, listOf } from "../../lib/scalars.ts";
import type { Issue } from "../../lib/schema_issues.ts";
import type { ValueMap } from "../../lib/values.ts";
import { absolutePath, accountId, accountName } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

export const user = resourceType({
  name: "user",
  summary: "A local user. What is not given is left as it is. A new user has no password.",
  example: "user: deploy\nshell: /bin/bash\ngroups: [www-data]",
  attributes: () => ({
    user: accountName.describe("The login name."),
    state: choice(["present", "locked", "absent"]).default("present").describe(
      "`locked` locks the password and expires the account, so that keys stop working too; it " +
        "makes no user who is missing. `present` undoes that, and no other lock. `absent` removes.",
    ),
    uid: accountId.optional().describe("The user's id."),
    group: accountName.optional().describe("The name of the primary group, which must exist."),
    groups: listOf(accountName).optional().describe("Groups to be in. Others are not left."),
    not_groups: listOf(accountName).optional().describe(
      "Groups to leave, other than the primary one.",
    ),
    home: absolutePath.optional().describe("The home folder. Changing it moves no file."),
    shell: absolutePath.optional().describe("The login shell."),
    comment: asText(z.string().regex(/^[^\0\r\n:]*$/, 'must be one line, without ":"')).optional()
      .describe("The full name."),
    system: flag.default(false)
      .describe("A new user gets an id from the system's range, and no home folder is made."),
    remove_home: flag.default(false).describe("With `absent`, remove the home folder too."),
  }),
  leaves: ({ user }) => [{ name: user }],
  conflicts: groupConflicts,
});

/** An issue for each group that is both to be joined and to be left. */
export function groupConflicts({ groups = [], not_groups = [] }: Partial<ValueMap>): Issue[] {
  const joined = [groups].flat();
  return [not_groups].flat().filter((own) => joined.includes(own)).map((own) => (
    { path: ["not_groups"], part: "value", message: `"${own}" is in "groups" too. Remove one` }
  ));
}
