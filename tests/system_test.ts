import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { inScratchSystem } from "../scripts/fleet/scratch_system.ts";
import { DEBS } from "./support/debs.ts";
import { exits, isRoot, lacks, lacksNamespaces, run, Scratch } from "./support/mod.ts";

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
    "swarm",
    "spanner",
    "swarm_sync",
    "machine",
    "example",
    "odd_requests",
    "releases",
  ]
) {
  const ignore = unable || (subject === "example" && !existsSync(DEBS));
  Deno.test(`in a scratch system: ${subject}`, { ignore }, async () => {
    using layers = new Scratch();
    const cases = fileURLToPath(new URL(`system/${subject}.ts`, import.meta.url));
    const test = [Deno.execPath(), "test", "-A", "--no-check", "--cached-only", cases];
    await exits(
      run(inScratchSystem(layers.root, test)),
      0,
      /[1-9]\d* passed/,
    );
  });
}
