import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert } from "../support/mod.ts";
import { keepsContract } from "../support/resource_contract.ts";
import { put, read, sh, standIns } from "./scratch_system.ts";

/** A service that is running while a file exists, and that logs what is done to it. */
const obeying = (verb) =>
  `case ${verb} in
  status) test -f /run/mu.up; exit ;;
  start) touch /run/mu.up ;;
  stop) rm /run/mu.up ;;
  restart|reload) ;;
  *) exit 64 ;;
esac; echo ${verb} >>/run/mu.log`;

/** The one contract of every init system. */
async function initKeepsContract(isEnabled) {
  using bench = new Workbench();
  await sh("rm -f /run/mu.*");
  const service = { name: "s", type: "service", service: "mu" };
  const look = () => [fs.existsSync("/run/mu.up"), isEnabled()];
  await keepsContract(bench, { ...service, state: "running", enabled: true }, {
    look,
    drift: () => fs.rmSync("/run/mu.up"),
  });
  assert.deepEqual(look(), [false, true]);
  await keepsContract(bench, { ...service, state: "stopped", enabled: false }, {
    look,
    drift: () => put("/run/mu.up", ""),
  });
  assert.deepEqual(look(), [true, false]);

  const notified = async (more) => {
    put("/run/mu.log", "");
    const content = crypto.randomUUID();
    const file = { name: "f", type: "file", path: "$HOST/f", content, notify: ["s"] };
    await bench.run([file, { ...service, ...more }]);
    return read("/run/mu.log");
  };
  assert.equal(await notified({}), "restart\n");
  assert.equal(await notified({ on_notify: "reload" }), "reload\n");
  assert.equal(await notified({ state: "stopped" }), "stop\n");
  assert.equal(await notified({}), "");
  assert.equal(await notified({ state: "running" }), "start\n");
}

Deno.test("the real SysV tools", async () => {
  const header = "### BEGIN INIT INFO\n# Provides: mu\n# Required-Start:\n# Required-Stop:\n" +
    "# Default-Start: 2 3 4 5\n# Default-Stop: 0 1 6\n### END INIT INFO";
  put("/etc/init.d/mu", `#!/bin/sh\n${header}\n${obeying("$1")}\n`, 0o755);
  await initKeepsContract(() => fs.existsSync("/etc/rc2.d/S01mu"));

  using bench = new Workbench();
  const missing = { type: "service", service: "none", state: "running" };
  assert.equal((await bench.one(missing, { dryRun: true })).summary, "none: start");
  assert.match((await bench.one(missing)).error, /unrecognized service/);
  assert.equal((await bench.one({ ...missing, state: "stopped" })).action, "noop");
});

Deno.test("a stand-in for OpenRC", async () => {
  using _ = standIns({
    "rc-service": obeying("$2"),
    "rc-update": `mkdir -p /etc/runlevels/$3; cd /etc/runlevels/$3
      case $1 in add) touch $2 ;; del) rm $2 ;; *) exit 64 ;; esac`,
  });
  await initKeepsContract(() => fs.existsSync("/etc/runlevels/default/mu"));
});

Deno.test("a stand-in for systemd, which is told of a changed unit first", async () => {
  fs.mkdirSync("/run/systemd/system", { recursive: true });
  using _ = standIns({
    systemctl: `case "$1 $2" in
      show*) [ -f /run/mu.up ] && echo ActiveState=active || echo ActiveState=failed
        [ -f /run/mu.on ] && echo UnitFileState=enabled || echo UnitFileState=disabled
        [ ! -f /run/mu.stale ] || echo NeedDaemonReload=yes ;;
      daemon-reload*) echo daemon-reload >>/run/mu.log ;;
      *" enable") touch /run/mu.on ;;
      *" disable") rm /run/mu.on ;;
      *) ${obeying("$2")} ;;
    esac`,
  });
  await initKeepsContract(() => fs.existsSync("/run/mu.on"));
  await sh("rm /run/mu.*; touch /run/mu.stale");
  using bench = new Workbench();
  await bench.one({ type: "service", service: "mu", state: "running" });
  assert.equal(read("/run/mu.log"), "daemon-reload\nstart\n");
});
