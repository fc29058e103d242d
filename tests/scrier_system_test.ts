import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inScratchSystem } from "../scripts/fleet/scratch_system.ts";
import { exits, isRoot, lacks, lacksNamespaces, run, Scratch } from "./support/mod.ts";

const ignore = !isRoot || lacksNamespaces ||
  lacks(
    "ip",
    "useradd",
    "chromium",
    "ssh",
    "rsync",
    "script",
    "openssl",
    "Xtigervnc",
    "xsetroot",
  ) ||
  !["sshd", "xrdp"].every((name) => existsSync(`/usr/sbin/${name}`));

for (const subject of ["scrier_ssh", "scrier_screens", "tutorial"]) {
  Deno.test(`in a scratch system: ${subject}`, { ignore }, async () => {
    using layers = new Scratch();
    const cases = fileURLToPath(new URL(`system/${subject}.ts`, import.meta.url));
    const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", cases];
    await exits(run(inScratchSystem(layers.root, test)), 0, /[1-9]\d* passed/);
  });
}
