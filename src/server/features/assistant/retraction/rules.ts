/** The resources whose inverse is certain, whatever the host was like before. */
import { scalarText, type ValueMap } from "../../../../lib/values.ts";
import type { Resource } from "../../../../policy/policy.ts";

export type Ruling =
  /** These attributes, on a resource of the same type. */
  | { undo: ValueMap; caution?: string }
  /** It left nothing behind. */
  | "nothing"
  /** Nobody can know its inverse. */
  | { impossible: string }
  /** No rule holds. */
  | undefined;

interface Rule {
  /** The attributes that say which thing it is. The first may be a list of things. */
  identity: string[];
  /** Further attributes that the removal needs. */
  keeps?: string[];
  /** When the rule holds, if not always. */
  holds?(given: ValueMap): boolean;
  caution?: string;
}

const REPLACED = "If the host had its own file there before, this does not bring that back.";
const any = (...names: string[]) => (given: ValueMap): boolean => names.some((own) => own in given);
const isPresent = ({ state }: ValueMap): boolean => (state ?? "present") === "present";

/** Each is undone by `state: absent`. */
const REMOVABLE: Record<string, Rule> = {
  // Without content, it only adjusted a file that belongs to something else.
  file: { identity: ["path"], holds: any("content", "template", "source"), caution: REPLACED },
  download: { identity: ["path"] },
  artifact: { identity: ["path"] },
  symlink: { identity: ["path"] },
  archive: { identity: ["path"] },
  git: { identity: ["path"], keeps: ["user"], caution: "Untracked files in the checkout go too." },
  // With `match`, it replaced a line that is not known any more.
  line: { identity: ["line", "path"], keeps: ["validate"], holds: (given) => !("match" in given) },
  block: { identity: ["marker", "path"], keeps: ["comment", "validate"] },
  package: {
    identity: ["package"],
    caution: "What depends on it goes too, and the host may have had it before.",
  },
  repository: { identity: ["repository"] },
  systemd_unit: { identity: ["unit", "drop_in"], holds: isPresent },
  user: {
    identity: ["user"],
    holds: (given) => isPresent(given) && given.user !== "root",
    caution: "The home folder stays. Leave this out if the account was there before.",
  },
  group: { identity: ["group"], caution: "Leave this out if the group was there before." },
  authorized_key: {
    identity: ["key", "keys", "user"],
    caution: "Whoever holds these keys can no longer sign in.",
  },
  sudoers: { identity: ["rule"] },
  cron: { identity: ["job"] },
  hosts_entry: { identity: ["names", "ip"] },
  sysctl: { identity: ["key"], caution: "The value lasts until the next boot." },
  kernel_module: { identity: ["module"], holds: isPresent },
  mount: { identity: ["path"] },
  swap: { identity: ["path"] },
  firewall: {
    identity: ["rule"],
    keeps: ["chain"],
    caution: "Check that the rules which stay still let you in.",
  },
  ca_certificate: { identity: ["certificate"] },
};

const TRACELESS = ["assert", "wait_for", "reboot"];

export function ruleFor({ type, attributes: given }: Resource): Ruling {
  if (TRACELESS.includes(type)) return "nothing";
  if (given.state === "absent") return { impossible: "what it removed cannot be brought back" };
  if (type === "service") return serviceRule(given);
  const rule = REMOVABLE[type];
  // A state that differs by host may be `absent` on some.
  if (!rule || rule.holds?.(given) === false || scalarText(given.state)?.includes("{")) return;
  const names = [...rule.identity, ...rule.keeps ?? []];
  const kept = Object.entries(given).filter(([name]) => names.includes(name));
  return { undo: { ...Object.fromEntries(kept), state: "absent" }, caution: rule.caution };
}

function serviceRule({ service, state, enabled }: ValueMap): Ruling {
  if (state === undefined && enabled === undefined) return "nothing";
  const enables = /^(true|yes|on)$/i.test(scalarText(enabled) ?? "");
  if (state !== "running" && !enables) return;
  return {
    undo: {
      service: service!,
      ...state === "running" && { state: "stopped" },
      ...enables && { enabled: false },
    },
    caution: "Leave this out if the host needs the service anyway, as it does sshd.",
  };
}

/** Names for what a resource manages, by which two that manage the same thing can be told. */
export function thingsOf({ type, attributes }: Resource): string[] {
  const usual = type === "service" ? ["service"] : type === "directory" ? ["path"] : [];
  const [first, ...others] = (REMOVABLE[type]?.identity ?? usual)
    .flatMap((name) => name in attributes ? [attributes[name]] : []);
  if (first === undefined) return [];
  const kind = ["file", "download", "artifact", "symlink", "git", "directory"].includes(type)
    ? "path"
    : type;
  return [first].flat().map((own) => JSON.stringify([kind, own, others]));
}
