import * as fs from "node:fs";
import { assert, defaultExecutables, exits, run, startFleet, until } from "../support/mod.ts";
import { PASSPHRASE, SWARM_ON } from "../support/swarm.ts";
import { sh } from "./scratch_system.ts";

const treeFor = (ada) => ({
  "hosts/all.yaml": 'envoys: [{ match: "*", usercrates: [ada, bob] }]',
  "usercrates/ada.yaml": `home: /var/homes/ada\npuddle: true\n${ada}`,
  "usercrates/bob.yaml": "home: /var/homes/bob",
});

Deno.test("users act only as themselves, and as far as their usercrates allow", async () => {
  const program = "/usr/local/bin/muster-envoy";
  await sh("mkdir -p /var/homes");
  // A checkout may be anywhere, and ordinary users need not be able to read it.
  const [built] = defaultExecutables().envoy;
  fs.copyFileSync(built, program);
  await using fleet = await startFleet({
    envoys: ["h"],
    settings: SWARM_ON,
    tree: treeFor("poolq: true"),
  });
  fs.chmodSync(fleet.scratch.root, 0o755);
  const { stateDir } = fleet.envoy("h");
  const as = (user, command, stdin) =>
    run([
      "setpriv",
      "--reuid",
      user,
      "--regid",
      user,
      "--clear-groups",
      "--reset-env",
      "sh",
      "-c",
      command,
    ], { cwd: "/", stdin });
  const envoy = (user, line, stdin) =>
    as(user, `${program} --state-dir ${stateDir} ${line}`, stdin);
  const door = `${stateDir}.run/${(await sh("id -u ada")).trim()}.sock`;
  await until("ada has a door", () => fs.existsSync(door));

  await exits(envoy("ada", "puddle init --passphrase-stdin", PASSPHRASE), 0);
  const [id] = (await exits(envoy("ada", "poolq post news --body hello"), 0)).stdout.split(" ");
  await exits(envoy("ada", "poolq read news"), 0, /hello/);
  await exits(envoy("ada", "curator list"), 1, /takes "curator: true" in your usercrate/);
  await until(
    "it shows as ada's",
    async () => (await fleet.api.puddleFleet()).puddles[0]?.users[0] === "ada",
  );

  await exits(envoy("bob", "puddle init --passphrase-stdin", PASSPHRASE), 1, /may not use puddle/);
  await exits(envoy("bob", "poolq post news --body x"), 1, /may not use poolq/);
  await exits(envoy("bob", `poolq read ${id}`), 0, /hello/);
  for (
    const path of [
      door,
      "/var/homes/ada/.muster/puddle/helper.sock",
      "/var/homes/ada/.muster/puddle/puddle.json",
      `${stateDir}/swarm.sock`,
    ]
  ) {
    assert.ok(fs.existsSync(path), path);
    await exits(as("bob", `test -r ${path} || test -w ${path}`), 1);
  }

  assert.ok(fs.existsSync("/var/homes/ada/.muster/poolq/offsets.json"));
  await fleet.publish(treeFor(""));
  await until("her state is scrubbed", () => !fs.existsSync("/var/homes/ada/.muster/poolq"));
  await until(
    "she may not post",
    async () => /may not use poolq/.test((await envoy("ada", "poolq post news --body x")).stderr),
  );
  await exits(envoy("bob", `poolq tail ${id}`), 0, /hello/);
  await exits(envoy("ada", "puddle status"), 0, /unlocked/);
});
