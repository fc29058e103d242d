import { MINUTE } from "../../lib/duration.ts";
import { findOsAccount, type OsAccount } from "../../lib/os_accounts.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { groupConflicts, user } from "../../policy/resources/user.ts";
import { type Change, foresee, provider } from "./provider.ts";
import { forgetLock, locking, unlocking } from "./system/account_lock.ts";
import { inTurn, requireLinuxFor, running } from "./system/commands.ts";
import { Programs } from "./system/programs.ts";

type Attributes = AttributesOf<typeof user>;

/** Something to put right, in words and as options that `useradd` and `usermod` both take. */
interface Difference {
  words: string;
  options: string[];
}

/** Each attribute's option, and its field in a line of `passwd`. */
const FIELDS = [["uid", "-u", 2], ["comment", "-c", 4], ["home", "-d", 5], [
  "shell",
  "-s",
  6,
]] as const;

export const userProvider = provider(user, {
  watches: () => ["/etc/passwd", "/etc/group", "/etc/shadow"],

  async check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("user");
    const { user: name, state, system, remove_home } = attributes;
    // A new id or a removal walks the whole home folder.
    const by = (...command: string[]): Change["apply"] =>
      running(Programs.of(host), [[...command, name]], 30 * MINUTE);
    const current = await findOsAccount("passwd", name);
    // Two templates may give one group, which the tree's check cannot see.
    const [conflict] = groupConflicts({
      groups: attributes.groups,
      not_groups: attributes.not_groups,
    });
    if (conflict) throw new Error(conflict.message);
    if (state !== "present" && name === "root") throw new Error("root is never removed or locked");
    if (state === "absent") {
      const remove = by("userdel", ...remove_home ? ["--remove"] : []);
      const apply = inTurn([remove, () => forgetLock(name)]);
      return current && { action: "removed", summary: name, apply };
    }
    if (!current && state === "locked") return undefined;

    const found = await differences(attributes, current);
    if (found.length > 0) await foresee(host, () => requireGroups(attributes));
    const options = found.flatMap((difference) => difference.options);
    if (!current) {
      // useradd would try to make a group of the user's name, and fail if there is one.
      if (!attributes.group && await findOsAccount("group", name)) options.push("-g", name);
      const add = by("useradd", system ? "--system" : "--create-home", ...options);
      return { action: "created", summary: name, apply: inTurn([() => forgetLock(name), add]) };
    }
    const lock = (state === "locked" ? locking : unlocking)(name, Programs.of(host));
    const toLeave = await groupsToLeave(attributes);
    const leave = running(Programs.of(host), toLeave.map((own) => ["gpasswd", "-d", name, own]));
    const words = found.map((difference) => difference.words);
    if (toLeave.length > 0) words.push(`leaves ${toLeave.join(", ")}`);
    if (lock) words.unshift(state === "locked" ? "locks" : "unlocks");
    if (words.length === 0) return undefined;
    return {
      action: "updated",
      summary: `${name}: ${words.join(", ")}`,
      apply: inTurn([lock, leave, found.length > 0 ? by("usermod", ...options) : undefined]),
    };
  },
});

async function requireGroups({ group, groups = [] }: Attributes): Promise<void> {
  for (const own of group === undefined ? groups : [group, ...groups]) {
    if (!await findOsAccount("group", own)) throw new Error(`group "${own}" does not exist`);
  }
}

async function differences(attributes: Attributes, current?: OsAccount): Promise<Difference[]> {
  const found: Difference[] = [];
  for (const [key, option, field] of FIELDS) {
    const [has, wanted] = [current?.fields[field], attributes[key]?.toString()];
    if (wanted === undefined || wanted === has) continue;
    found.push({ words: `${key} ${has || '""'} → ${wanted || '""'}`, options: [option, wanted] });
  }
  const { user: name, group, groups = [] } = attributes;
  const gid = Number(current?.fields[3]);
  if (group !== undefined && (await findOsAccount("group", group))?.id !== gid) {
    found.push({ words: `group ${gid} → ${group}`, options: ["-g", group] });
  }
  const toJoin: string[] = [];
  for (const own of groups) {
    if (!await isMember(name, own)) toJoin.push(own);
  }
  if (toJoin.length > 0) {
    const options = [...current ? ["--append"] : [], "-G", toJoin.join(",")];
    found.push({ words: `joins ${toJoin.join(", ")}`, options });
  }
  return found;
}

async function groupsToLeave({ user: name, not_groups }: Attributes): Promise<string[]> {
  const toLeave: string[] = [];
  for (const own of new Set(not_groups)) if (await isMember(name, own)) toLeave.push(own);
  return toLeave;
}

async function isMember(name: string, group: string): Promise<boolean> {
  return (await findOsAccount("group", group))?.fields[3]?.split(",").includes(name) ?? false;
}
