import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DEBS } from "./support/debs.ts";
import { exits, isRoot, lacks, lacksNamespaces, run, Scratch, UNSHARE } from "./support/mod.ts";

/** Whatever is written to the system's folders lands in memory, and ends with the namespace. */
const SCRATCH_SYSTEM = `
  set -e
  layers=$1; shift
  mount -t tmpfs scratch "$layers"
  for name in etc usr var; do
    mkdir "$layers/$name" "$layers/$name.work"
    mount -t overlay -o "lowerdir=/$name,upperdir=$layers/$name,workdir=$layers/$name.work" muster-scratch "/$name"
  done
  mount -t tmpfs muster-scratch /run
  ip link set lo up
  "$@"`;

const unable = !isRoot || lacksNamespaces ||
  lacks(
    "apt-get",
    "dpkg-deb",
    "useradd",
    "service",
    "visudo",
    "nft",
    "git",
    "gpg",
    "ip",
    "openssl",
    "mkswap",
    "update-ca-certificates",
  );

for (
  const subject of [
    "contract",
    "packages",
    "services",
    "accounts",
    "usercrates",
    "machine",
    "example",
  ]
) {
  const ignore = unable || (subject === "example" && !existsSync(DEBS));
  Deno.test(`in a scratch system: ${subject}`, { ignore }, async () => {
    using layers = new Scratch();
    const cases = fileURLToPath(new URL(`system/${subject}.ts`, import.meta.url));
    const isolated = [...UNSHARE, "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", cases];
    await exits(
      run([...isolated, "sh", "-c", SCRATCH_SYSTEM, "-", layers.root, ...test]),
      0,
      /[1-9]\d* passed/,
    );
  });
}
