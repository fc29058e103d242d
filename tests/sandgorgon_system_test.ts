import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inScratchSystem } from "../scripts/fleet/scratch_system.ts";
import { exits, isRoot, lacks, lacksNamespaces, run, Scratch } from "./support/mod.ts";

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
  const ignore = !isRoot || lacksNamespaces || lacks("ip", ...programs) || !files.every(existsSync);
  Deno.test(`in a scratch system: ${subject}`, { ignore }, async () => {
    using layers = new Scratch();
    const cases = fileURLToPath(new URL(`system/${subject}.ts`, import.meta.url));
    const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", cases];
    await exits(run(inScratchSystem(layers.root, test)), 0, /[1-9]\d* passed/);
  });
}
