/** The disks that the kernel knows. Finding them opens none. */
import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Disk } from "../../contract/sandgorgon_disks.ts";
import { oneLine } from "../../lib/text.ts";

export interface LocalDisk extends Disk {
  /** NVMe erases all the namespaces of a drive together, so they count as one disk. */
  devices: { path: string; size: number }[];
  bus: "nvme" | "scsi" | "loop" | "other";
}

/** Memory, optical drives, and views of other disks. */
const NO_DISK = /^(z?ram|dm-|md|sr|fd|nbd|rbd|drbd|bcache|nvme\d+c\d+n)|^mmcblk\d+(boot|rpmb)/;

export function findDisks(): LocalDisk[] {
  const disks: LocalDisk[] = [];
  for (const name of readdirSync("/sys/block").sort()) {
    const disk = NO_DISK.test(name) ? undefined : describe(name);
    if (!disk) continue;
    const drive = disk.bus === "nvme" &&
      disks.find(({ bus, serial }) => bus === "nvme" && serial === disk.serial);
    if (!drive) disks.push(disk);
    else {
      drive.devices.push(...disk.devices);
      drive.size += disk.size;
    }
  }
  return disks;
}

function describe(name: string): LocalDisk | undefined {
  const read = (file: string, skip = 0): string => {
    try {
      const text = readFileSync(`/sys/block/${name}/${file}`).subarray(skip).toString();
      return oneLine(text.replaceAll("\0", " "), 256);
    } catch {
      return "";
    }
  };
  const size = Number(read("size")) * 512;
  // An empty card reader, or a loop device with no file.
  if (!size && (read("removable") === "1" || name.startsWith("loop"))) return undefined;
  const path = `/dev/${name.replaceAll("!", "/")}`;
  const bus = (["nvme", "loop"] as const).find((own) => name.startsWith(own)) ??
    (name.startsWith("sd") ? "scsi" : "other");
  // Virtual disks say that they spin.
  const physical = bus === "nvme" || bus === "scsi" || name.startsWith("mmcblk");
  return {
    // SCSI's page 0x80 has four bytes before the serial.
    serial: read("device/serial") || read("serial") || read("device/vpd_pg80", 4) ||
      basename(read("loop/backing_file")) || read("device/wwid") || path,
    model: bus === "loop" ? "loop device" : read("device/model") || read("device/name"),
    size,
    media: !physical ? "unknown" : read("queue/rotational") === "1" ? "magnetic" : "flash",
    devices: [{ path, size }],
    bus,
  };
}
