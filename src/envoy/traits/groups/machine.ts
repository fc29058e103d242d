/** What the host runs on. The cloud is told from DMI: no metadata service is ever asked. */
import * as os from "node:os";
import { type Group, type Probe, requireLinux } from "../probe.ts";

const DMI_FILES = {
  vendor: "sys_vendor",
  product: "product_name",
  version: "product_version",
  serial: "product_serial",
  uuid: "product_uuid",
  asset_tag: "chassis_asset_tag",
  board_vendor: "board_vendor",
  board: "board_name",
  bios_vendor: "bios_vendor",
  bios_version: "bios_version",
  bios_date: "bios_date",
};

const CLOUDS = {
  aws: /amazon/i,
  gcp: /Google Compute Engine/,
  azure: /7783-7084-3265-9085-8269-3286-77/,
  oracle: /OracleCloud/,
  alibaba: /Alibaba Cloud/,
  digitalocean: /DigitalOcean/,
  hetzner: /Hetzner/,
  linode: /Linode|Akamai/,
  scaleway: /Scaleway/,
  vultr: /Vultr/,
  openstack: /OpenStack/,
};

const HYPERVISORS = {
  vmware: /VMware/,
  virtualbox: /VirtualBox/,
  hyperv: /Microsoft Corporation Virtual Machine/,
  xen: /\bXen\b/,
  kvm: /KVM|QEMU|Google Compute Engine|OpenStack|Amazon EC2 (?!\S*metal)[a-z]/,
};

export function hardware(): Group {
  const cpus = os.cpus();
  return { cpu_count: cpus.length, cpu_model: cpus[0]?.model ?? "", memory_total: os.totalmem() };
}

export async function dmi(probe: Probe): Promise<Record<string, string>> {
  requireLinux();
  const fields = Object.entries(DMI_FILES)
    .map(async ([name, file]) => [name, await probe.read(`/sys/class/dmi/id/${file}`) ?? ""]);
  return Object.fromEntries(await Promise.all(fields));
}

export async function cloud(probe: Probe): Promise<Group> {
  return { provider: recognise(CLOUDS, await dmi(probe)) ?? "none" };
}

export async function virtualization(probe: Probe): Promise<Group> {
  const container = await containerSystem(probe);
  if (container) return { kind: "container", system: container };
  const hypervisor = recognise(HYPERVISORS, await dmi(probe));
  if (hypervisor) return { kind: "vm", system: hypervisor };
  const guest = /^flags\s*:.*\bhypervisor\b/m.test(await probe.read("/proc/cpuinfo") ?? "");
  return guest ? { kind: "vm", system: "unknown" } : { kind: "physical", system: "none" };
}

async function containerSystem(probe: Probe): Promise<string | undefined> {
  if (await probe.exists("/run/.containerenv")) return "podman";
  if (await probe.exists("/.dockerenv")) return "docker";
  const environment = await probe.read("/proc/1/environ") ?? "";
  if (environment.includes("KUBERNETES_SERVICE_HOST=")) return "kubernetes";
  return await probe.read("/run/systemd/container") ??
    environment.split("\0").find((pair) => pair.startsWith("container="))?.split("=")[1];
}

function recognise(
  signs: Record<string, RegExp>,
  { vendor, product, bios_vendor, bios_version, asset_tag }: Record<string, string>,
): string | undefined {
  const text = `${vendor} ${product}\n${bios_vendor}\n${bios_version}\n${asset_tag}`;
  return Object.keys(signs).find((name) => signs[name]!.test(text));
}
