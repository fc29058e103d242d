import { readdirSync, statSync } from "node:fs";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import { describeError } from "../../../lib/errors.ts";
import { sleep } from "../../../lib/timers.ts";
import { FailureWithOutput } from "../provider.ts";
import type { Command } from "./commands.ts";
import type { ManagerName } from "./installed_packages.ts";
import { outputOf, type Programs } from "./programs.ts";

/** How to drive one package manager. The names of packages follow each command. */
export interface PackageManager {
  install: Command;
  remove: Command;
  /** Fetches the lists of packages, if it does not do so by itself. `sources` say from where. */
  refresh?: { command: Command; sources: string[] };
  /** What joins a name to a version, for a manager that can choose one. */
  pin?: { joiner: string; flags: string[] };
  /** What it says when another process has its lock. */
  busy: RegExp;
  env?: Record<string, string>;
  /** Exit codes, beside 0, that mean success. */
  fine?: number[];
}

const APT = [
  "apt-get",
  "-qy",
  // A name with a dot or a plus in it must not be tried as a regular expression.
  "-oAPT::Cmd::Pattern-Only=true",
  "-oDpkg::Options::=--force-confdef",
  "-oDpkg::Options::=--force-confold",
];

export const PACKAGE_MANAGERS: Record<ManagerName, PackageManager> = {
  apt: {
    install: [...APT, "install"],
    remove: [...APT, "remove"],
    refresh: {
      command: ["apt-get", "-q", "update"],
      sources: ["/etc/apt/sources.list", "/etc/apt/sources.list.d", "/etc/apt/keyrings"],
    },
    pin: { joiner: "=", flags: ["--allow-downgrades"] },
    busy: /Could not get lock|locked by another process/,
    env: { DEBIAN_FRONTEND: "noninteractive", APT_LISTCHANGES_FRONTEND: "none" },
  },
  dnf: {
    install: ["dnf", "-y", "install"],
    remove: ["dnf", "-y", "remove"],
    pin: { joiner: "-", flags: [] },
    busy: /Failed to obtain (rpm|the) transaction lock/,
  },
  zypper: {
    install: ["zypper", "--non-interactive", "install"],
    remove: ["zypper", "--non-interactive", "remove"],
    pin: { joiner: "=", flags: ["--oldpackage"] },
    busy: /System management is locked/,
    fine: [102, 103],
  },
  apk: {
    install: ["apk", "add"],
    remove: ["apk", "del"],
    refresh: { command: ["apk", "update"], sources: ["/etc/apk/repositories", "/etc/apk/keys"] },
    pin: { joiner: "=", flags: [] },
    busy: /Unable to lock database: (Resource )?temporar/i,
  },
  // Fetching lists without upgrading everything breaks an Arch system, so there is no refresh.
  pacman: {
    install: ["pacman", "--noconfirm", "-S"],
    remove: ["pacman", "--noconfirm", "-R"],
    busy: /unable to lock database/,
  },
  brew: {
    install: ["brew", "install"],
    remove: ["brew", "uninstall"],
    busy: /has already locked/,
  },
};

const LOCK_WAIT_MS = 5 * MINUTE;
/** A misspelt package is tried at every run, and must not have a fleet hammer its mirror. */
const LISTS_LAST_MS = 10 * MINUTE;
const refreshed = new WeakMap<PackageManager, { at: number; sources: string }>();

/**
 * Fetches the lists of packages, unless that was done lately from the same sources. It gives a
 * failure as text, since one repository that is down must not keep packages from the others.
 */
export async function refreshLists(manager: PackageManager, programs: Programs): Promise<string> {
  if (!manager.refresh) return "";
  const now = { at: performance.now(), sources: manager.refresh.sources.map(stampOf).join() };
  const last = refreshed.get(manager);
  if (last?.sources === now.sources && now.at - last.at < LISTS_LAST_MS) return "";
  refreshed.set(manager, now);
  return await transact(manager, programs, manager.refresh.command).then(
    () => "",
    (error) => error instanceof FailureWithOutput ? error.output : describeError(error),
  );
}

/** Changes when a file does, or any file in a folder. */
function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  const names = stats?.isDirectory() ? readdirSync(path) : [];
  // Deno gives `ctime` in whole seconds, which alone would miss a change right after a refresh.
  return [
    path,
    stats?.ino,
    stats?.mtimeMs,
    stats?.ctimeMs,
    ...names.map((name) => stampOf(`${path}/${name}`)),
  ].join();
}

/** Runs one of a manager's commands, waiting while another process has its lock. */
export async function transact(
  { busy, env, fine = [] }: PackageManager,
  programs: Programs,
  command: Command,
): Promise<string> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  while (true) {
    try {
      const options = { env, accept: [0, ...fine], timeoutMs: 30 * MINUTE };
      return outputOf(await programs.run(command, options));
    } catch (error) {
      const locked = error instanceof FailureWithOutput && busy.test(error.output);
      if (!locked || performance.now() > deadline) throw error;
      await sleep(SECOND, programs.signal);
      if (programs.signal.aborted) throw error;
    }
  }
}
