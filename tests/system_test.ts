import { existsSync } from "node:fs";
import { DEBS } from "./support/debs.ts";
import { lacks } from "./support/mod.ts";
import { testInScratchSystem } from "./support/system.ts";

const unable = lacks(
  "apt-get",
  "dpkg-deb",
  "useradd",
  "service",
  "visudo",
  "nft",
  "git",
  "gpg",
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
  testInScratchSystem(subject, { ignore });
}
