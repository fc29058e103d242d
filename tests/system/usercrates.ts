import * as fs from "node:fs";
import { assert, exits, startFleet, until } from "../support/mod.ts";
import { put, read, sh } from "./scratch_system.ts";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExample ops@example.org";
const HOME = "/var/homes/ops";

const OPS = `uid: 2001
home: ${HOME}
shell: /bin/bash
groups: [developers]
sudo: true
ssh_keys: ["${KEY}"]
vars: { editor: vim }
resources:
  - { name: dotfiles, type: directory, path: dotfiles }
  - { name: link, type: symlink, path: ~/.config, target: dotfiles }
  - { name: profile, type: file, path: .config/profile, template: profile, notify: [who] }
  - { name: blob, type: file, path: blob, source: blob }
  - { name: who, type: exec, command: "(id; pwd; echo $HOME $MUSTER_RUNTIME_DIR) > who", on_notify: run }
  - { name: trap, type: line, path: trap/shadow, line: "root::0:::::", continue_on_error: true, when: vars.trap }`;

const treeFor = (usercrates, { ops = OPS, trap = false } = {}) => ({
  "hosts/all.yaml": JSON.stringify({
    envoys: [{ match: "*", configcrates: ["app"], usercrates, vars: { trap } }],
  }),
  "configcrates/app.yaml": usercrates.includes("ops")
    ? "resources: [{ name: data, type: directory, path: /var/app-data, owner: ops }]"
    : "",
  "usercrates/ops.yaml": ops,
  "usercrates/veteran.yaml": `not_groups: adm\nsudo: [/usr/bin/id]\nssh_keys: ["${KEY}"]`,
  "templates/profile": "EDITOR={{ vars.editor }}\n",
  "files/blob": new Uint8Array(3_000_000).fill(7),
});

const expiryOf = (user) =>
  new RegExp(`^${user}:(.*)`, "m").exec(read("/etc/shadow"))[1].split(":")[6];

Deno.test("usercrates make people, work as them, and end their access", async () => {
  await sh("mkdir -p /var/homes; useradd -m -d /var/homes/veteran -G adm veteran");
  await using fleet = await startFleet({ envoys: ["h"] });
  const publish = async (...args) => {
    await fleet.publish(treeFor(...args));
    await fleet.untilCurrent();
    const [run] = await fleet.runs("h");
    return run.resources.filter(({ error }) => error).map(({ name, error }) => `${name}: ${error}`);
  };
  const plan = fleet.server.cli(["config", "plan", fleet.writeTree(treeFor(["ops"]))]);
  await exits(plan, 0, /create +user:ops\/account/);
  assert.deepEqual(await publish(["ops", "veteran"]), []);
  assert.match(read("/etc/passwd"), /^ops:x:2001:\d+::\/var\/homes\/ops:\/bin\/bash$/m);
  assert.equal(read(`${HOME}/.ssh/authorized_keys`), `${KEY}\n`);
  assert.match(await sh("sudo -l -U ops"), /NOPASSWD: ALL/);
  assert.equal((await sh("id -Gn veteran")).trim(), "veteran");
  assert.equal(read(`${HOME}/dotfiles/profile`), "EDITOR=vim\n");
  assert.match(
    read(`${HOME}/who`),
    /^uid=2001\(ops\) gid=\d+\(ops\) groups=\d+\(\w+\),\d+\(\w+\)\n\/var\/homes\/ops\n\/var\/homes\/ops\n$/,
  );
  assert.match(read(`${HOME}/who`), /developers/);
  for (const path of ["/var/app-data", `${HOME}/dotfiles/profile`, `${HOME}/blob`]) {
    assert.equal(fs.statSync(path).uid, 2001, path);
  }
  assert.equal(read(`${HOME}/blob`), "\x07".repeat(3_000_000));
  await exits(fleet.envoy("h").cli(["once"]), 0, /converged: 0 changed/);
  put(`${HOME}/blob`, "edited");
  put(`${HOME}/.ssh/authorized_keys`, `${KEY}\nssh-ed25519 AAAAOther stray\n`);
  await until(
    "drift is repaired",
    () =>
      read(`${HOME}/blob`).length === 3_000_000 &&
      read(`${HOME}/.ssh/authorized_keys`) === `${KEY}\n`,
  );
  const { envoys } = await fleet.api.traceConfig({ usercrate: "ops" });
  assert.deepEqual(envoys.map(({ hostname, carrier }) => [hostname, carrier]), [[
    "h",
    "hosts/all.yaml",
  ]]);
  await exits(fleet.server.cli(["config", "trace", "h"]), 0, /user:ops/);

  fs.symlinkSync("/etc", `${HOME}/trap`);
  const shadow = read("/etc/shadow");
  assert.match(
    (await publish(["ops", "veteran"], { trap: true })).join(),
    /^trap: .*permission denied/i,
  );
  assert.equal(read("/etc/shadow"), shadow);

  await fleet.envoy("h").killAndRestart();
  assert.deepEqual(await publish([]), []);
  assert.deepEqual([expiryOf("ops") !== "", read(`${HOME}/.ssh/authorized_keys`)], [true, ""]);
  assert.deepEqual([expiryOf("veteran"), read("/var/homes/veteran/.ssh/authorized_keys")], [
    "",
    `${KEY}\n`,
  ]);
  assert.deepEqual(
    fs.readdirSync("/etc/sudoers.d").filter((name) => name.startsWith("muster")),
    [],
  );

  assert.deepEqual(await publish(["ops"]), []);
  assert.deepEqual([expiryOf("ops"), read(`${HOME}/.ssh/authorized_keys`)], ["", `${KEY}\n`]);
  await publish([]);
  await fleet.publish({
    ...treeFor(["ops"], { ops: "state: absent" }),
    "configcrates/app.yaml": "",
  });
  await until("ops is removed", () => !/^ops:/m.test(read("/etc/passwd")));
  assert.equal(read(`${HOME}/dotfiles/profile`), "EDITOR=vim\n", "the home stays");
});
