/** Disks, and what is mounted. */
import { type Group, type Probe, requireLinux, sortedMap } from "../probe.ts";

const SECTOR_BYTES = 512;
const IN_MEMORY = ["tmpfs", "devtmpfs", "squashfs", "efivarfs"];

export async function disks(probe: Probe): Promise<Group> {
  requireLinux();
  const found: Group = {};
  for (const name of await probe.list("/sys/block")) {
    if (/^(loop|ram|zram|nbd)\d/.test(name)) continue;
    const read = async (file: string): Promise<string> =>
      await probe.read(`/sys/block/${name}/${file}`) ?? "";
    found[name] = {
      size: Number(await read("size")) * SECTOR_BYTES,
      model: await read("device/model"),
      rotational: await read("queue/rotational") === "1",
      removable: await read("removable") === "1",
    };
  }
  return found;
}

/** Asks `df`, which can be ended if a mount hangs. Use is in whole percent, so it seldom moves. */
export async function filesystems({ programs }: Probe): Promise<Group> {
  requireLinux();
  // It exits with 1 when one mount cannot be read, having listed the others.
  const lines = await programs.lines(["df", "-PkT"], { accept: [0, 1] });
  return sortedMap(lines.flatMap((line): [string, Group][] => {
    const [, device, type, size, used, mount] =
      /^(.+?)\s+(\S+)\s+(\d+)\s+\d+\s+\d+\s+(\d+)%\s+(\/.*)$/.exec(line) ?? [];
    if (!mount || (mount !== "/" && [...IN_MEMORY, "overlay"].includes(type!))) return [];
    return [[mount, { device, type, size: Number(size) * 1024, used_percent: Number(used) }]];
  }));
}
