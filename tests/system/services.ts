import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert } from "../support/mod.ts";
import { keepsContract } from "../support/resource_contract.ts";
import { put, read, sh, standIns } from "./scratch_system.ts";
import { obeying, systemdStandIn, sysvService } from "./stand_ins.ts";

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
  put("/run/mu.up", "");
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
  sysvService();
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
  using _ = systemdStandIn();
  await initKeepsContract(() => fs.existsSync("/run/mu.on"));
  await sh("rm /run/mu.*; touch /run/mu.stale");
  using bench = new Workbench();
  await bench.one({ type: "service", service: "mu", state: "running" });
  assert.equal(read("/run/mu.log"), "daemon-reload\nstart\n");

  await sh("rm /run/mu.*; touch /run/mu.loop");
  const crashing = (state) =>
    bench.one({ type: "service", service: "mu", state }, { dryRun: true });
  assert.equal((await crashing("running")).summary, "mu: restart");
  assert.equal((await crashing("stopped")).summary, "mu: stop");
});

Deno.test("a stand-in for launchd", async () => {
  using _ = standIns({
    launchctl: `case "$*" in
      "print system/mu") [ -f /run/mu.up ] && echo "\tstate = running" || exit 113 ;;
      "print-disabled system") [ -f /run/mu.on ] || echo '\t"mu" => disabled' ;;
      "enable system/mu") touch /run/mu.on ;;
      "disable system/mu") rm /run/mu.on ;;
      "bootstrap system /Library/LaunchDaemons/mu.plist") ${obeying("start")} ;;
      "bootout system/mu") ${obeying("stop")} ;;
      "kickstart -k system/mu") ${obeying("restart")} ;;
      "kill HUP system/mu") ${obeying("reload")} ;;
      *) exit 64 ;;
    esac`,
  });
  await initKeepsContract(() => fs.existsSync("/run/mu.on"));
});
