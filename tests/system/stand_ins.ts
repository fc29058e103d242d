/** Programs that imitate what a test may not do to this machine, or that cannot run here. */
import * as fs from "node:fs";
import { put, sh, standIns } from "./scratch_system.ts";

/** A service that is running while a file exists, and that logs what is done to it. */
export const obeying = (verb) =>
  `case ${verb} in
  status) test -f /run/mu.up; exit ;;
  start) touch /run/mu.up ;;
  stop) rm /run/mu.up ;;
  restart|reload) ;;
  *) exit 64 ;;
esac; echo ${verb} >>/run/mu.log`;

export function sysvService() {
  const header = "### BEGIN INIT INFO\n# Provides: mu\n# Required-Start:\n# Required-Stop:\n" +
    "# Default-Start: 2 3 4 5\n# Default-Stop: 0 1 6\n### END INIT INFO";
  put("/etc/init.d/mu", `#!/bin/sh\n${header}\n${obeying("$1")}\n`, 0o755);
}

export function systemdStandIn() {
  const stack = new DisposableStack();
  fs.mkdirSync("/run/systemd/system", { recursive: true });
  stack.defer(() => fs.rmSync("/run/systemd", { recursive: true }));
  stack.use(standIns({
    systemctl: `case "$1 $2" in
      show*) [ -f /run/mu.up ] && echo ActiveState=active || echo ActiveState=failed
        [ -f /run/mu.on ] && echo UnitFileState=enabled || echo UnitFileState=disabled
        [ ! -f /run/mu.loop ] || printf 'ActiveState=activating\\nSubState=auto-restart\\nResult=exit-code\\n'
        [ ! -f /run/mu.stale ] || echo NeedDaemonReload=yes ;;
      *daemon-reload*) echo daemon-reload >>/run/mu.log ;;
      *" enable") touch /run/mu.on ;;
      *" disable") rm -f /run/mu.on; [ "$3" != --now ] || echo disable and stop >>/run/mu.log ;;
      *" mask") ln -s /dev/null /etc/systemd/system/$4 ;;
      *) ${obeying("$2")} ;;
    esac`,
  }));
  return stack;
}

/** Modules and swap belong to the whole machine, whatever the namespace. These stay for good. */
export async function kernelStandIns() {
  if (fs.existsSync("/run/swaps")) return;
  standIns({
    modprobe: `case $1 in
      -r) rm -r /sys/module/$2 ;;
      *) mkdir /sys/module/$1; echo live >/sys/module/$1/initstate ;;
    esac`,
    swapon: 'blkid -p "$3" | grep -q swap && echo "$3 file 1020 0 $2" >>/run/swaps',
    swapoff: "echo Filename >/run/swaps",
  });
  await sh(`echo Filename >/run/swaps; mount --bind /run/swaps /proc/swaps
    mount -t tmpfs scratch /sys; mkdir /sys/module`);
}
