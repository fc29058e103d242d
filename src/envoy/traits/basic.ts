import * as os from "node:os";
import { unlessMissing } from "../../lib/errors.ts";
import { THIS_PLATFORM } from "../../lib/executable.ts";

type Group = Record<string, unknown>;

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
export function describeOs(release: string): Group {
  const fields = new Map(
    [...release.matchAll(/^(\w+)=(["']?)(.*?)\2\s*$/gm)].map(([, key, , value]) => [key, value!]),
  );
  const id = fields.get("ID") ?? THIS_PLATFORM.os;
  const kin = [id, ...(fields.get("ID_LIKE") ?? "").split(" ")];
  return {
    platform: THIS_PLATFORM.os,
    family: kin.map((name) => FAMILIES[name]).find(Boolean) ?? id,
    id,
    name: fields.get("NAME") ?? os.type(),
    version: fields.get("VERSION_ID") ?? (release ? "" : os.release()),
    codename: fields.get("VERSION_CODENAME") ?? "",
    architecture: THIS_PLATFORM.arch,
  };
}

function osRelease(): string {
  const read = (path: string): string | undefined =>
    unlessMissing(() => Deno.readTextFileSync(path));
  return read("/etc/os-release") ?? read("/usr/lib/os-release") ?? "";
}

function network(): Group {
  const interfaces: Record<string, { mac: string; addresses: string[] }> = {};
  const outward = Deno.networkInterfaces()
    .filter(({ address }) => !/^(127\.|::1$|fe80:|169\.254\.)/.test(address));
  for (const { name, mac, cidr } of outward) {
    (interfaces[name] ??= { mac, addresses: [] }).addresses.push(cidr);
  }
  const primary = outward.find(({ family }) => family === "IPv4") ?? outward[0];
  return { hostname: Deno.hostname(), ip: primary?.address ?? "127.0.0.1", interfaces };
}

/** How to collect each group. None has a value that moves by itself, such as free memory. */
export const COLLECTORS: Record<string, () => Group> = {
  os: () => describeOs(osRelease()),
  kernel: () => ({ name: os.type(), release: os.release() }),
  hardware: () => {
    const cpus = os.cpus();
    return { cpu_count: cpus.length, cpu_model: cpus[0]?.model ?? "", memory_total: os.totalmem() };
  },
  network,
};
