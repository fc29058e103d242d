import { existsSync } from "node:fs";
import { lacks } from "./support/mod.ts";
import { testInScratchSystem } from "./support/system.ts";

const ignore = lacks(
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
  testInScratchSystem(subject, { ignore });
}
