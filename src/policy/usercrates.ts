/** A usercrate is a configcrate called `user:NAME`, whose first resources make the account. */
import { isAbsolute } from "node:path";
import { secretIn } from "../contract/secret_path.ts";
import { scalarText, type ValueMap } from "../lib/values.ts";
import type { Configcrate, Resource } from "./policy.ts";

const PREFIX = "user:";
const ACCOUNT = "account";

/** The types that a usercrate's own resources may have: those that need no privilege. */
export const USER_TYPES = [
  ...["file", "directory", "symlink", "line", "block", "ini", "json", "yaml"],
  ...["download", "archive", "git", "exec", "assert", "wait_for", "custom"],
];
/** The parts of the swarm that a usercrate can allow. */
export const USER_SUBSYSTEMS = [
  "puddle",
  "curator",
  "poolq",
  "gitback",
  "longdrawer",
  "lockbox",
] as const;
export type UserSubsystem = typeof USER_SUBSYSTEMS[number];
const PATH_ATTRIBUTES = ["path", "cwd", "creates"];

/** What a usercrate says of the account. */
export interface Account {
  state: "present" | "locked" | "absent";
  uid?: number;
  shell?: string;
  home?: string;
  comment?: string;
  groups?: string[];
  not_groups?: string[];
  /** `true`, or the commands. */
  sudo?: boolean | string[];
  ssh_keys?: string[];
  remove_home?: boolean;
}

export function crateOfUser(user: string): string {
  return PREFIX + user;
}

/** `ops` for `user:ops`, and `undefined` for a configcrate's name. */
export function userOf(crate: string): string | undefined {
  return crate.startsWith(PREFIX) ? crate.slice(PREFIX.length) : undefined;
}

/** The resources that bring an account to its state. */
export function accountResources(user: string, account: Account): Resource[] {
  const { state, uid, shell, home, comment, sudo, ssh_keys, remove_home } = account;
  const { groups = [], not_groups } = account;
  const keys = (keys: string[]): Resource =>
    part("keys", "authorized_key", { user, keys, exclusive: true });
  if (state !== "present") {
    // Access ends first, since removing a user fails for as long as they have a process.
    return [noSudo(user), keys([]), part(ACCOUNT, "user", { user, state, remove_home })];
  }
  const commands = sudo === true ? undefined : sudo;
  return [
    { ...part(ACCOUNT, "user", { user, uid, shell, home, comment }), continue_on_error: false },
    ...groups.map((group) => part(`group-${group}`, "group", { group })),
    ...groups.length > 0 || not_groups
      ? [part("groups", "user", { user, groups, not_groups })]
      : [],
    ...ssh_keys ? [keys(ssh_keys)] : [],
    sudo
      ? part("sudo", "sudoers", { rule: ruleOf(user), user, nopasswd: true, commands })
      : noSudo(user),
  ];
}

/** Takes away the sudo rule that a usercrate gave. */
export function noSudo(user: string): Resource {
  return part("sudo", "sudoers", { rule: ruleOf(user), state: "absent" });
}

/**
 * Moves the making of each account before every configcrate, which may then give it files. The
 * rest of a usercrate stays after them, since they install its groups, sudo and programs.
 */
export function withAccountsFirst(configcrates: readonly Configcrate[]): Configcrate[] {
  const makes = ({ name, resources }: Configcrate): boolean =>
    userOf(name) !== undefined && resources[0]?.name === ACCOUNT;
  return [
    ...configcrates.filter(makes)
      .map(({ name, resources }) => ({ name, vars: {}, resources: resources.slice(0, 1) })),
    ...configcrates.map((own) => makes(own) ? { ...own, resources: own.resources.slice(1) } : own),
  ];
}

/** Attributes with `.profile` and `~/.profile` made absolute. A command starts in the home too. */
export function atHome(type: string, attributes: ValueMap, home: string): ValueMap {
  const placed: ValueMap = { ...type === "exec" && { cwd: home }, ...attributes };
  for (const key of PATH_ATTRIBUTES) {
    const path = scalarText(placed[key]);
    if (!path || isAbsolute(path) || secretIn(placed[key]) !== undefined) continue;
    // Not normalised, so that a `..` is still there to be refused.
    placed[key] = `${home}/${path.replace(/^~(\/|$)/, "")}`;
  }
  return placed;
}

function ruleOf(user: string): string {
  return `user-${user}`;
}

function part(name: string, type: string, given: Partial<ValueMap>): Resource {
  const attributes: ValueMap = {};
  for (const [key, value] of Object.entries(given)) {
    if (value !== undefined) attributes[key] = value;
  }
  const rest = { depends_on: [], notify: [], continue_on_error: true, sensitive: false };
  return { name, type, ...rest, attributes };
}
