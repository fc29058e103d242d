/** What the host runs, and since when. */
import * as nodeOs from "node:os";
import { THIS_PLATFORM } from "../../../lib/executable.ts";
import { type Group, type Probe, requireLinux } from "../probe.ts";

const FAMILIES: Record<string, string> = {
  debian: "debian",
  ubuntu: "debian",
  rhel: "redhat",
  fedora: "redhat",
  centos: "redhat",
  suse: "suse",
  opensuse: "suse",
  arch: "arch",
  alpine: "alpine",
};

/** The `os` group, from the text of an `os-release` file. */
function describeOs(release: string): Group {
  const fields = new Map(
    [...release.matchAll(/^(\w+)=(["']?)(.*?)\2\s*$/gm)].map(([, key, , value]) => [key, value!]),
  );
  const id = fields.get("ID") ?? THIS_PLATFORM.os;
  const kin = [id, ...(fields.get("ID_LIKE") ?? "").split(" ")];
  return {
    platform: THIS_PLATFORM.os,
    family: kin.map((name) => FAMILIES[name]).find(Boolean) ?? id,
    id,
    name: fields.get("NAME") ?? nodeOs.type(),
    version: fields.get("VERSION_ID") ?? (release ? "" : nodeOs.release()),
    codename: fields.get("VERSION_CODENAME") ?? "",
    architecture: THIS_PLATFORM.arch,
  };
}

export async function os(probe: Probe): Promise<Group> {
  const release = await probe.read("/etc/os-release") ?? await probe.read("/usr/lib/os-release");
  return describeOs(release ?? "");
}

export function kernel(): Group {
  return { name: nodeOs.type(), release: nodeOs.release() };
}

/** In whole days, so that it changes once a day and not at every look. */
export async function uptime(probe: Probe): Promise<Group> {
  const seconds = nodeOs.uptime();
  const stated = /^btime (\d+)$/m.exec(await probe.read("/proc/stat") ?? "")?.[1];
  const booted = stated ? Number(stated) : Math.round((Date.now() / 1000 - seconds) / 60) * 60;
  return {
    booted_at: new Date(booted * 1000).toISOString(),
    boot_id: await probe.read("/proc/sys/kernel/random/boot_id") ?? "",
    days: Math.floor(seconds / 86_400),
  };
}

export async function time(probe: Probe): Promise<Group> {
  const linked = (await probe.target("/etc/localtime"))?.split("zoneinfo/")[1];
  const timezone = linked ?? await probe.read("/etc/timezone") ??
    new Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (!await probe.exists("/run/systemd/system")) return { timezone, synchronized: null };
  const asked = ["timedatectl", "show", "--property=NTPSynchronized", "--value"];
  const [answer] = await probe.programs.lines(asked, { accept: "any" });
  return { timezone, synchronized: answer === undefined ? null : answer === "yes" };
}

export async function rebootRequired(probe: Probe): Promise<Group> {
  requireLinux();
  const packages = [...new Set((await probe.rows("/run/reboot-required.pkgs")).flat())].sort();
  if (await probe.exists("/run/reboot-required") || await probe.exists("/run/reboot-needed")) {
    return { required: true, packages };
  }
  if (!probe.programs.has("needs-restarting")) return { required: false, packages };
  const { stdout } = await probe.programs.run(["needs-restarting", "-r"], { accept: [0, 1] });
  return { required: stdout.includes("Reboot is required"), packages };
}
