/** A copy of this system that a test or a benchmark may change, with users and a network of its own. */
import { readFileSync } from "node:fs";

/** Whatever is written to the system's folders lands in memory, and ends with the namespace. */
const SET_UP = `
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

/** The command line that runs `command` there. It needs root, and an empty folder for the layers. */
export function inScratchSystem(layers: string, command: string[]): string[] {
  const namespaces = [
    "--mount",
    "--net",
    "--uts",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
  ];
  return ["unshare", ...namespaces, "sh", "-c", SET_UP, "-", layers, ...command];
}

export function requireScratchSystem(): void {
  const mounts = readFileSync("/proc/self/mounts", "utf8");
  if (["/etc", "/usr", "/var", "/run"].every((own) => mounts.includes(`muster-scratch ${own} `))) {
    return;
  }
  throw new Error("this runs only in the scratch system, since it changes users and packages");
}
