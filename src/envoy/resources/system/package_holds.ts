/** How each manager keeps upgrades off a package. */
import { unlessMissing } from "../../../lib/errors.ts";
import { editFile } from "../edit/edit_file.ts";
import type { Host } from "../provider.ts";
import type { Command } from "./commands.ts";
import { installedPackages, type ManagerName } from "./installed_packages.ts";
import { PACKAGE_MANAGERS, transact } from "./package_managers.ts";
import { Programs } from "./programs.ts";

export interface Holds {
  list(programs: Programs): Promise<string[]> | string[];
  /** Holds or releases packages that are installed. */
  set(names: string[], hold: boolean, host: Host): Promise<string | void>;
}

const by =
  (manager: ManagerName, add: Command, drop: Command): Holds["set"] => (names, hold, host) =>
    transact(PACKAGE_MANAGERS[manager], Programs.of(host), [...hold ? add : drop, ...names]);
const linesOf = (path: string): string[] =>
  unlessMissing(() => Deno.readTextFileSync(path))?.split("\n") ?? [];
const ignoredBy = (line: string): string[] =>
  /^\s*IgnorePkg\s*=\s*(.*\S)/.exec(line)?.[1]?.split(/\s+/) ?? [];

export const HOLDS: Record<ManagerName, Holds> = {
  apt: {
    list: (programs) => programs.lines(["apt-mark", "showhold"]),
    set: by("apt", ["apt-mark", "hold"], ["apt-mark", "unhold"]),
  },
  dnf: {
    // `nginx-1:1.20.1-14.el9.*` from dnf 4, and `Package name: nginx` from dnf 5.
    list: async (programs) =>
      (await programs.lines(["dnf", "-q", "-C", "versionlock", "list"]))
        .flatMap((line) =>
          (/^Package name: (\S+)/.exec(line) ?? /^(\w\S*)-\d+:/.exec(line))?.[1] ?? []
        ),
    set: by("dnf", ["dnf", "versionlock", "add"], ["dnf", "versionlock", "delete"]),
  },
  zypper: {
    list: () =>
      linesOf("/etc/zypp/locks").flatMap((line) => /^solvable_name: (\S+)/.exec(line)?.[1] ?? []),
    set: by("zypper", ["zypper", "-n", "addlock"], ["zypper", "-n", "removelock"]),
  },
  apk: {
    list: () => linesOf("/etc/apk/world").flatMap((line) => /^([^=<>~@]+)=/.exec(line)?.[1] ?? []),
    async set(names, hold, host): Promise<string | void> {
      const installed = await installedPackages("apk", Programs.of(host));
      const wishes = names.map((name) => hold ? `${name}=${installed.get(name)}` : name);
      return by("apk", ["apk", "add"], ["apk", "add"])(wishes, hold, host);
    },
  },
  pacman: {
    list: () => linesOf("/etc/pacman.conf").flatMap(ignoredBy),
    async set(names, hold, host): Promise<void> {
      const target = { path: "/etc/pacman.conf", state: "present", create: false } as const;
      const change = await editFile(target, host, (lines) => {
        if (hold) {
          return lines.insert([`IgnorePkg = ${names.join(" ")}`], { after: "^\\[options\\]" });
        }
        for (
          const at of lines.find((text) => ignoredBy(text).some((own) => names.includes(own)))
            .reverse()
        ) {
          const rest = ignoredBy(lines.texts[at]!).filter((own) => !names.includes(own));
          lines.splice(at, 1, rest.length > 0 ? [`IgnorePkg = ${rest.join(" ")}`] : []);
        }
      });
      await change?.apply();
    },
  },
  brew: {
    list: (programs) => programs.lines(["brew", "list", "--pinned"]),
    set: by("brew", ["brew", "pin"], ["brew", "unpin"]),
  },
};
