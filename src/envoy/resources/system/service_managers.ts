import { existsSync, readdirSync } from "node:fs";
import { unlessMissing } from "../../../lib/errors.ts";
import type { Command } from "./commands.ts";
import type { Programs } from "./programs.ts";

export type Verb = "start" | "stop" | "restart" | "reload" | "enable" | "disable";

/** A service that is not installed is neither running nor enabled. */
export interface ServiceStatus {
  running: boolean;
  /** It has failed and is about to be started again, so it is neither up nor stopped. */
  crashing?: boolean;
  /** `undefined` for one that cannot be enabled or disabled, such as a static unit. */
  enabled: boolean | undefined;
  /** What must run before anything is done to it. */
  first?: Command;
}

/** How to drive one init system. */
export interface ServiceManager {
  status(name: string, programs: Programs): Promise<ServiceStatus>;
  commands(verb: Verb, name: string, programs: Programs): Command[];
}

const succeeds = async (programs: Programs, command: Command): Promise<boolean> =>
  (await programs.run(command, { accept: "any" })).exitCode === 0;
const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? [];

const systemd: ServiceManager = {
  async status(name, programs): Promise<ServiceStatus> {
    const asked = "--property=ActiveState,SubState,Result,UnitFileState,NeedDaemonReload";
    const lines = await programs.lines(["systemctl", "show", asked, name]);
    const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
    return {
      running: has(/^ActiveState=(active|reloading|refreshing|activating)$/),
      crashing: has(/^SubState=auto-restart/) && !has(/^Result=success$/),
      enabled: has(/^UnitFileState=generated$/)
        // A unit made from an init script keeps that in the runlevels.
        ? startsInRunlevel(name)
        : has(/^UnitFileState=(static|alias|indirect|transient)$/)
        ? undefined
        : has(/^UnitFileState=enabled$/),
      first: has(/^NeedDaemonReload=yes$/) ? ["systemctl", "daemon-reload"] : undefined,
    };
  },
  commands: (verb, name) => [["systemctl", "--no-ask-password", verb, name]],
};

const openrc: ServiceManager = {
  status: async (name, programs) => ({
    running: await succeeds(programs, ["rc-service", name, "status"]),
    enabled: runlevelsOf(name).length > 0,
  }),
  commands(verb, name): Command[] {
    if (verb === "enable") return [["rc-update", "add", name, "default"]];
    if (verb === "disable") return [["rc-update", "del", name, ...runlevelsOf(name)]];
    return [["rc-service", name, verb]];
  },
};

const sysv: ServiceManager = {
  status: async (name, programs) => ({
    running: await succeeds(programs, ["service", name, "status"]),
    enabled: startsInRunlevel(name),
  }),
  commands(verb, name, programs): Command[] {
    if (verb !== "enable" && verb !== "disable") return [["service", name, verb]];
    if (programs.has("chkconfig")) return [["chkconfig", name, verb === "enable" ? "on" : "off"]];
    return [["update-rc.d", name, "defaults"], ["update-rc.d", name, verb]];
  },
};

const launchd: ServiceManager = {
  async status(name, programs): Promise<ServiceStatus> {
    const { stdout } = await programs.run(["launchctl", "print", `system/${name}`], {
      accept: "any",
    });
    const overrides = await programs.lines(["launchctl", "print-disabled", "system"]);
    const disabled = overrides.some((line) =>
      line.includes(`"${name}" =>`) && /disabled|true/.test(line.split("=>")[1]!)
    );
    // A job that is loaded and waits for its socket or its time is doing its work.
    const running = /^\s*state = /m.test(stdout);
    return { running, enabled: !disabled && (running || existsSync(plistOf(name))) };
  },
  commands(verb, name): Command[] {
    const target = `system/${name}`;
    const args = {
      start: ["bootstrap", "system", plistOf(name)],
      stop: ["bootout", target],
      restart: ["kickstart", "-k", target],
      reload: ["kill", "HUP", target],
      enable: ["enable", target],
      disable: ["disable", target],
    }[verb];
    return [["launchctl", ...args]];
  },
};

function plistOf(label: string): string {
  const paths = ["", "/System"].map((root) => `${root}/Library/LaunchDaemons/${label}.plist`);
  return paths.find(existsSync) ?? paths[0]!;
}

function runlevelsOf(name: string): string[] {
  return namesIn("/etc/runlevels").filter((level) =>
    namesIn(`/etc/runlevels/${level}`).includes(name)
  );
}

function startsInRunlevel(name: string): boolean {
  return [..."S2345"].flatMap((level) => namesIn(`/etc/rc${level}.d`))
    .some((link) => /^S\d\d/.test(link) && link.slice(3) === name.replace(/\.service$/, ""));
}

/** The init system that this host runs. An installed systemd that is not running does not count. */
export function findServiceManager(programs: Programs): ServiceManager {
  if (existsSync("/run/systemd/system")) return systemd;
  if (programs.has("launchctl")) return launchd;
  if (programs.has("rc-service")) return openrc;
  if (programs.has("service")) return sysv;
  throw new Error("this host runs none of systemd, launchd, OpenRC and SysV init");
}
