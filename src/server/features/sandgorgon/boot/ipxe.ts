/** iPXE scripts. */
import type { Image } from "../../../../contract/sandgorgon_boot.ts";
import type { Task } from "../record.ts";
import { ENTRY_PATH, FILE_NAMES, type Links } from "./links.ts";

function script(...lines: string[]): string {
  return ["#!ipxe", ...lines, ""].join("\n");
}

/** Has a machine say who it is. `netX` is the interface that it booted by. */
export function introduction(bootUrl: string): string {
  return script(
    `chain ${bootUrl}${ENTRY_PATH}?mac=\${netX/mac:hexhyp}&serial=\${serial:uristring}`,
  );
}

/** Sends a machine on to its next boot device. UEFI goes on only after a failure. */
export function bootFromDisk(reason: string): string {
  return script(`echo Muster: ${reason}`, "exit 1");
}

export function bootImage(image: Image, task: Task, links: Links): string {
  const [host, ...domain] = task.kind === "install" ? task.hostname.split(".") : [];
  const own = {
    // The network is set up before the preseed file is read, so its answers must be here.
    preseed: `auto=true priority=critical url=${links.answers} interface=auto hostname=${host} ` +
      `domain=${domain.join(".")}`,
    autoinstall: `ip=dhcp url=${links.file(FILE_NAMES.iso)} autoinstall ` +
      `cloud-config-url=${links.answers}`,
    kickstart: `ip=dhcp inst.repo=${image.mirror} inst.ks=${links.answers}`,
    wipe: `ip=dhcp muster.script=${links.script}`,
  }[image.kind];
  // Under UEFI an older kernel finds its initrd only by name.
  const shared = `initrd=${FILE_NAMES.initrd} BOOTIF=01-\${netX/mac:hexhyp}`;
  return script(
    `kernel ${links.file(FILE_NAMES.kernel)} ${shared} ${own} ${image.kernel_args}`.trimEnd(),
    `initrd ${links.file(FILE_NAMES.initrd)}`,
    "boot",
  );
}
