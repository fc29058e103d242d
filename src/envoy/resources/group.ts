import { findOsAccount } from "../../lib/os_accounts.ts";
import { group } from "../../policy/resources/group.ts";
import { type Change, provider } from "./provider.ts";
import { requireLinuxFor, running } from "./system/commands.ts";
import { Programs } from "./system/programs.ts";

export const groupProvider = provider(group, {
  watches: () => ["/etc/group"],

  async check({ group: name, state, gid, system }, host): Promise<Change | undefined> {
    requireLinuxFor("group");
    const by = (...command: string[]): Change["apply"] =>
      running(Programs.of(host), [[...command, name]]);
    const current = await findOsAccount("group", name);
    if (state === "absent") {
      return current && { action: "removed", summary: name, apply: by("groupdel") };
    }
    const id = gid === undefined ? [] : ["--gid", String(gid)];
    if (!current) {
      const apply = by("groupadd", ...id, ...system ? ["--system"] : []);
      return { action: "created", summary: name, apply };
    }
    if (gid === undefined || gid === current.id) return undefined;
    const summary = `${name}: gid ${current.id} → ${gid}`;
    return { action: "updated", summary, apply: by("groupmod", ...id) };
  },
});
