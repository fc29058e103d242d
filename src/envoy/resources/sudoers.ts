import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { sudoers } from "../../policy/resources/sudoers.ts";
import { type Change, provider } from "./provider.ts";
import { requireLinuxFor } from "./system/commands.ts";
import { dropIn, MANAGED } from "./system/drop_in.ts";
import { Programs } from "./system/programs.ts";

/** Sudo skips a file that has a dot in its name. */
const pathOf = (rule: string): string => `/etc/sudoers.d/muster-${rule.replaceAll(".", "+")}`;

export const sudoersProvider = provider(sudoers, {
  watches: ({ rule }) => [pathOf(rule)],

  check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("sudoers");
    const content = attributes.state === "absent" ? undefined : textOf(attributes);
    return dropIn({ path: pathOf(attributes.rule), content, mode: 0o440 }, host, {
      validate: "visudo -cf %s",
      before(): void {
        if (!Programs.of(host).has("visudo")) {
          throw new Error("this host has no visudo to check the rule. Install sudo");
        }
      },
    });
  },
});

function textOf(attributes: AttributesOf<typeof sudoers>): string {
  const { user, group, commands, run_as, nopasswd, content } = attributes;
  if (content !== undefined) return MANAGED + content.replace(/\n?$/, "\n");
  if ((user ?? group) === undefined) throw new Error("one of user, group, content is required");
  // Quoted, so that a name in capitals is not taken for an alias.
  const who = user === undefined ? `"%${group}"` : `"${user}"`;
  const whom = run_as === "ALL" ? "ALL:ALL" : `"${run_as}"`;
  const what = commands.map((command) => command.replace(/[\\,:=#]/g, "\\$&")).join(", ");
  return `${MANAGED}${who} ALL=(${whom}) ${nopasswd ? "NOPASSWD: " : ""}${what}\n`;
}
