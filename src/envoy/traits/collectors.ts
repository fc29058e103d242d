import { HOUR, MINUTE, SECOND } from "../../lib/duration.ts";
import { certificates, ssh, users } from "./groups/access.ts";
import { cloud, dmi, hardware, virtualization } from "./groups/machine.ts";
import { firewall, listeningPorts, network } from "./groups/network.ts";
import { packages, services, updates } from "./groups/software.ts";
import { disks, filesystems } from "./groups/storage.ts";
import { kernel, os, rebootRequired, time, uptime } from "./groups/system.ts";
import type { Group, Probe } from "./probe.ts";

/** How, and how often, one group of traits is collected. */
export interface Collector {
  collect(probe: Probe): Group | Promise<Group>;
  everyMs: number;
  timeoutMs: number;
  /** It starts programs or reads many files, so an envoy's start does not wait for it. */
  slow?: boolean;
  /** It can take seconds of CPU, so nothing but its interval, or a policy, sets it off. */
  costly?: boolean;
}

const quick = (collect: Collector["collect"], everyMs: number): Collector => ({
  collect,
  everyMs,
  timeoutMs: 5 * SECOND,
});
const slow = (
  collect: Collector["collect"],
  everyMs: number,
  timeoutMs = 20 * SECOND,
): Collector => ({ collect, everyMs, timeoutMs, slow: true });

/** Every group, by name. None has a value that moves by the minute, such as free memory. */
export const COLLECTORS: Readonly<Record<string, Collector>> = {
  os: quick(os, 5 * MINUTE),
  kernel: quick(kernel, HOUR),
  hardware: quick(hardware, 5 * MINUTE),
  dmi: quick(dmi, HOUR),
  virtualization: quick(virtualization, HOUR),
  cloud: quick(cloud, HOUR),
  network: quick(network, MINUTE),
  disks: quick(disks, 5 * MINUTE),
  users: quick(users, 5 * MINUTE),
  uptime: quick(uptime, HOUR),
  listening_ports: slow(listeningPorts, 5 * MINUTE),
  filesystems: slow(filesystems, 5 * MINUTE),
  services: slow(services, 5 * MINUTE),
  time: slow(time, 15 * MINUTE),
  ssh: slow(ssh, 15 * MINUTE),
  firewall: slow(firewall, 15 * MINUTE),
  reboot_required: slow(rebootRequired, 15 * MINUTE),
  packages: slow(packages, 15 * MINUTE),
  certificates: slow(certificates, HOUR),
  updates: { ...slow(updates, HOUR, MINUTE), costly: true },
};
