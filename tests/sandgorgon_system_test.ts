import { existsSync } from "node:fs";
import { lacks } from "./support/mod.ts";
import { testInScratchSystem } from "./support/system.ts";

const NEEDS = {
  sandgorgon_wipe: {
    programs: ["curl", "losetup", "mkfs.ext4"],
    files: ["/dev/loop-control"],
  },
  sandgorgon_pxe: {
    programs: ["curl", "qemu-system-x86_64", "dnsmasq", "busybox", "cpio"],
    files: [
      "/dev/net/tun",
      "/usr/lib/ipxe/undionly.kpxe",
      "/usr/lib/debian-installer/images/12/amd64",
    ],
  },
};

for (const [subject, { programs, files }] of Object.entries(NEEDS)) {
  const ignore = lacks(...programs) || !files.every(existsSync);
  testInScratchSystem(subject, { ignore });
}
