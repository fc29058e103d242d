import { z } from "zod/v4";
import { asText, choice, flag, listOf, section } from "../../lib/scalars.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { absolutePath, accountId, accountName } from "../resources/attributes.ts";
import { key } from "../resources/authorized_key.ts";
import { command } from "../resources/sudoers.ts";
import { groupConflicts } from "../resources/user.ts";
import { type Account, accountResources, crateOfUser, USER_SUBSYSTEMS } from "../usercrates.ts";
import type { Assets } from "./assets.ts";
import { type ConfigcrateFile, CRATE_KEYS, readCrate } from "./configcrate.ts";
import type { Located } from "./findings.ts";

const usercrateKeys = section({
  state: choice(["present", "locked", "absent"]).default("present"),
  uid: accountId.optional(),
  shell: absolutePath.optional(),
  home: absolutePath.optional(),
  comment: asText(z.string().regex(/^[^\0\r\n:]*$/, 'must be one line, without ":"')).optional(),
  groups: listOf(accountName).optional(),
  not_groups: listOf(accountName).optional(),
  sudo: z.union(
    [flag, listOf(command).refine((all) => all.length > 0)],
    "must be true, false, or commands with absolute paths",
  ).optional(),
  ssh_keys: listOf(key).optional(),
  remove_home: flag.optional(),
  puddle: flag.optional(),
  curator: flag.optional(),
  poolq: flag.optional(),
  gitback: flag.optional(),
  longdrawer: flag.optional(),
  lockbox: flag.optional(),
  ...CRATE_KEYS,
});

/** Reads a usercrate, whose file is named after the user, as the configcrate `user:NAME`. */
export async function readUsercrate(
  name: string,
  root: Located | undefined,
  assets: Assets,
): Promise<ConfigcrateFile> {
  const keys = root?.check(usercrateKeys, "a usercrate");
  const named = checkSchema(accountName, name, "a usercrate's file name");
  if (!named.ok) root?.report(named.issues);
  root?.report(groupConflicts({ groups: keys?.groups, not_groups: keys?.not_groups }));
  if (keys?.remove_home && keys.state !== "absent") {
    root!.at("remove_home").warn('this does nothing without "state: absent"');
  }
  const swarm = USER_SUBSYSTEMS.filter((own) => keys?.state === "present" && keys[own]);
  if (swarm.length > 0 && !keys?.puddle) {
    root!.at(swarm[0]!).warn('this does nothing without "puddle: true"');
  }
  const account: Account = keys ?? { state: "present" };
  const leading = accountResources(name, { ...account, groups: [...new Set(account.groups)] });
  const file = await readCrate(crateOfUser(name), root, {
    // Nothing is run as a user who is locked or gone.
    keys: keys && keys.state !== "present" ? { ...keys, resources: [] } : keys,
    assets,
    leading,
  });
  return {
    ...file,
    features: [...file.features, "usercrates", ...swarm.length > 0 ? ["swarm"] : []],
    user: { name, home: account.home, ...swarm.length > 0 && { swarm } },
  };
}
