/** What package resources ask of a manager, and which of them can share a transaction. */
import type { packageType } from "../../../policy/resources/package.ts";
import type { AttributesOf } from "../../../policy/resources/resource_type.ts";
import type { Host, Upcoming } from "../provider.ts";
import type { Command } from "./commands.ts";
import type { Installed, ManagerName } from "./installed_packages.ts";
import { PACKAGE_MANAGERS } from "./package_managers.ts";

export type Wish = AttributesOf<typeof packageType>;

/** The packages of one resource that are not as declared. */
export interface Order {
  wish: Wish;
  names: string[];
}

/** Types that have no bearing on how a package installs, unless they touch a manager's settings. */
const BYSTANDERS = new Set(
  ("file directory symlink line block ini json yaml download archive git service systemd_unit " +
    "cron authorized_key sudoers sysctl timezone").split(" "),
);
const MANAGERS_SETTINGS =
  /\/(apt|dpkg|debconf|yum|dnf|rpm|zypp|apk|pacman|pki|keyrings|policy-rc)\b/;

/** With rpm, a version may leave out its release. */
export function orderFor(wish: Wish, manager: ManagerName, installed: Installed): Order {
  const { state, version } = wish;
  const rpm = manager === "dnf" || manager === "zypper";
  const names = [...new Set(wish.package)].filter((own) => {
    const has = installed.get(own);
    if (state === "absent" || has === undefined) {
      return (has === undefined) !== (state === "absent");
    }
    if (version === undefined) return false;
    return rpm ? !`${has}-`.startsWith(`${version.replace(/^\d+:/, "")}-`) : has !== version;
  });
  return { wish, names };
}

/** One command for orders that all install, or all remove. */
export function commandFor(orders: readonly Order[], manager: ManagerName): Command {
  const { install, remove, pin } = PACKAGE_MANAGERS[manager];
  const words = orders.flatMap(({ wish: { version }, names }) =>
    names.map((name) => version === undefined ? name : name + pin!.joiner + version)
  );
  if (orders[0]!.wish.state === "absent") return [...remove, ...words];
  const pinned = orders.some(({ wish }) => wish.version !== undefined);
  return [...install, ...pinned ? pin!.flags : [], ...new Set(words)];
}

/**
 * The later package resources of this run that can be done together with `first`. Each must have
 * nothing left before it in its configcrate, and the search ends at whatever could change what
 * installing does: a repository, a user, a mount, a command.
 */
export function* companionsOf(
  first: Wish,
  { manager, installed }: { manager: ManagerName; installed: Installed },
  host: Host,
): Generator<Order & Pick<Upcoming, "join">> {
  for (const { type, attributes, paths, ready, join, pass } of host.around.upcoming()) {
    if (type !== "package") {
      if (BYSTANDERS.has(type) && !paths.some((path) => MANAGERS_SETTINGS.test(path))) continue;
      return;
    }
    const order = orderFor(attributes as Wish, manager, installed);
    const { state, version, hold } = order.wish;
    const plain = hold === undefined &&
      (version === undefined || (PACKAGE_MANAGERS[manager].pin && order.wish.package.length === 1));
    if (order.names.length > 0 && state !== first.state) return;
    if (!ready || !plain) continue;
    if (order.names.length === 0) pass();
    else yield { ...order, join };
  }
}
