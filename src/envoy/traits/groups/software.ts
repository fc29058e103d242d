/** What is installed and what runs. Updates are read from the manager's cache, never fetched. */
import {
  findManager,
  installedPackages,
  type ManagerName,
  splitApkName,
} from "../../resources/system/installed_packages.ts";
import type { Programs } from "../../resources/system/programs.ts";
import { type Group, type Probe, requireLinux, sortedMap } from "../probe.ts";

export async function packages({ programs }: Probe): Promise<Group> {
  const manager = findManager(programs);
  const installed = manager ? await installedPackages(manager, programs) : new Map();
  return { manager: manager ?? "none", count: installed.size, installed: sortedMap(installed) };
}

export async function updates({ programs }: Probe): Promise<Group> {
  const manager = findManager(programs);
  if (!manager) throw new Error("this host has no package manager that Muster knows");
  const found = new Map((await UPDATES[manager](programs)).map(([name, to]) => [name!, to]));
  return { count: found.size, available: sortedMap(found) };
}

/** The groups of `pattern` in each line that it matches. */
function captures(lines: string[], pattern: RegExp): string[][] {
  return lines.map((line) => pattern.exec(line)?.slice(1)).filter((found) => found !== undefined);
}

const UPDATES: Record<ManagerName, (programs: Programs) => Promise<string[][]>> = {
  apt: async (programs) =>
    captures(
      await programs.lines(["apt-get", "--simulate", "-o", "Debug::NoLocking=1", "dist-upgrade"]),
      /^Inst (\S+) \[\S+\] \((\S+)/,
    ),
  dnf: async (programs) =>
    captures(
      await programs.lines(["dnf", "-q", "--cacheonly", "check-update"], { accept: [0, 100] }),
      /^(\S+)\.\w+\s+(\d\S*)\s+\S+\s*$/,
    ),
  zypper: async (programs) =>
    captures(
      await programs.lines(["zypper", "--non-interactive", "--no-refresh", "list-updates"]),
      /^v\s*\|[^|]*\|\s*(\S+)\s*\|[^|]*\|\s*(\S+)/,
    ),
  apk: async (programs) =>
    captures(
      await programs.lines(["apk", "--no-network", "version", "-l", "<"]),
      /^(\S+)\s*< (\S+)/,
    )
      .map(([own, to]) => [splitApkName(own!)[0]!, to!]),
  pacman: async (programs) =>
    captures(await programs.lines(["pacman", "-Qu"], { accept: [0, 1] }), /^(\S+) \S+ -> (\S+)/),
  brew: async (programs) =>
    captures(
      await programs.lines(["brew", "outdated", "--verbose"], {
        env: { HOMEBREW_NO_AUTO_UPDATE: "1" },
      }),
      /^(\S+) \(.*\) (?:<|!=) (\S+)/,
    ),
};

export async function services(probe: Probe): Promise<Group> {
  requireLinux();
  const { programs } = probe;
  if (await probe.exists("/run/systemd/system")) {
    const list = ["systemctl", "list-units", "--type=service", "--plain", "--no-legend", "--full"];
    const units = captures(await programs.lines(list), /^\s*(\S+)\.service\s+\S+\s+\S+\s+(\S+)/);
    return describeServices("systemd", units, { running: "running", failed: "failed" });
  }
  if (programs.has("rc-status")) {
    const lines = await programs.lines(["rc-status", "--all", "--nocolor"], { accept: "any" });
    const units = captures(lines, /^\s*(\S+)\s+\[\s*(\w+)/);
    return describeServices("openrc", units, { running: "started", failed: "crashed" });
  }
  if (!programs.has("service")) return describeServices("none", [], { running: "" });
  const lines = await programs.lines(["service", "--status-all"], { accept: "any" });
  const units = captures(lines, /^\s*\[ (.) \]\s+(\S+)/).map((unit) => unit.reverse());
  return describeServices("sysv", units, { running: "+" });
}

function describeServices(
  manager: string,
  units: string[][],
  words: { running: string; failed?: string },
): Group {
  const named = (word?: string): string[] =>
    [...new Set(units.filter(([, state]) => state === word).map(([name]) => name!))].sort();
  return { manager, running: named(words.running), failed: named(words.failed) };
}
