import { assert, exits, freePort, lacks, Process, run, startFleet, until } from "./support/mod.ts";
import { redfish } from "./support/redfish.ts";
import { addImage, asMachine, metalOn, settled } from "./support/sandgorgon.ts";

/** OpenIPMI's simulator. It keeps the chassis's settings as files, through a script of ours. */
async function ipmiSim(scratch) {
  const port = freePort();
  const folder = scratch.write({
    power: "0",
    boot: "default",
    "chassis.sh": `#!/bin/sh
      cd "$(dirname "$0")"
      verb=$1; shift
      case $verb in
        get) for name; do echo "$name:$(cat "$name")"; done ;;
        set) while [ $# -gt 1 ]; do printf %s "$2" >"$1.new"; mv "$1.new" "$1"; shift 2; done ;;
      esac`,
    "lan.conf": `name "test"
      set_working_mc 0x20
        startlan 1
          addr 127.0.0.1 ${port}
          priv_limit admin
          allowed_auths_admin none md5 straight
          guid a123456789abcdefa123456789abcdef
        endlan
        chassis_control "${scratch.path("ipmi/chassis.sh")}"
        user 2 true "admin" "s3cret" admin 10 none md5 straight
      `,
    "sim.emu": [
      "mc_setbmc 0x20",
      "mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02",
      "mc_add_fru_data 0x20 0 40 data " + fruOf(["Contoso", "R120", "", "", "IP1"]).join(" "),
      "mc_enable 0x20\n",
    ].join("\n"),
  }, "ipmi");
  Deno.chmodSync(`${folder}/chassis.sh`, 0o755);
  const sim = new Process(["ipmi_sim", "-c", "lan.conf", "-f", "sim.emu", "-s", folder, "-n"], {
    cwd: folder,
  });
  const listening = `0100007F:${port.toString(16).toUpperCase()} `;
  await until("ipmi_sim listens", async () => {
    assert.ok(sim.running, sim.stdout + sim.stderr);
    return (await run(["cat", "/proc/net/udp"])).stdout.includes(listening);
  });
  return Object.assign(sim, { port });
}

/** A FRU with only a product area, of 32 bytes. */
function fruOf(fields) {
  const summed = (bytes) => [...bytes, -bytes.reduce((sum, own) => sum + own) & 255];
  const area = [
    1,
    4,
    0,
    ...[...fields, "", ""].flatMap((own) => [0xc0 + own.length, ...new TextEncoder().encode(own)]),
    0xc1,
  ];
  return [
    ...summed([1, 0, 0, 0, 1, 0, 0]),
    ...summed([...area, ...Array(31 - area.length).fill(0)]),
  ];
}

Deno.test("BMCs", async (t) => {
  await using fleet = await startFleet({ settings: metalOn() });
  const { api, server, scratch } = fleet;
  await addImage(fleet, "debian", "preseed");
  const drives = [{ serial: "D1", erase() {} }, { serial: "D2" }];
  await using bmc = redfish(server, {
    serial: "RF1",
    macs: ["52-54-00-AA-00-01", "52:54:00:AA:00:02"],
    drives,
  });
  const id = "RF1";

  await t.step({
    name: "redfishtool accepts the stand-in",
    ignore: lacks("redfishtool"),
    async fn() {
      const tool = (...args) =>
        exits(
          run(
            [
              "redfishtool",
              "-r",
              bmc.fields.bmc_address,
              "-u",
              "root",
              "-p",
              "calvin 1",
              "-S",
              "Always",
              ...["-T", "90", "-W", "1:90"],
              "Systems",
              "-1",
              ...args,
            ],
            { env: { no_proxy: "*" } },
          ),
          0,
        );
      await tool("reset", "On");
      await tool("setBootOverride", "Once", "Pxe");
      assert.deepEqual([bmc.power, bmc.boot.BootSourceOverrideTarget], ["On", "Pxe"]);
      Object.assign(bmc, { power: "Off", boot: {}, resets: [] });
    },
  });

  await t.step(
    "commissioning by Redfish takes the inventory, and pins the certificate",
    async () => {
      await api.commissionAsset({ serial: id, ...bmc.fields, bmc_password: "wrong" });
      assert.match((await settled(api, id, "failed")).problem, /refused the user name or password/);
      await api.commissionAsset({ serial: "rf1", bmc_password: "calvin 1" });
      const asset = await settled(api, id, "available");
      assert.deepEqual(
        [asset.serial, asset.model, asset.macs, asset.bmc_fingerprint],
        [id, "R240", ["52:54:00:aa:00:01", "52:54:00:aa:00:02"], bmc.fingerprint],
      );
      assert.deepEqual([asset.inventory.memory, asset.inventory.disks], [
        64 * 2 ** 30,
        ["D1", "D2"].map((serial) => ({ serial, model: "PM893", size: 960e9, media: "flash" })),
      ]);
      assert.deepEqual((await api.listSecrets()).secrets.map(({ path }) => path), [
        asset.bmc_secret,
      ]);
      assert.doesNotMatch(
        server.read("muster.db") + server.read("muster.db-wal") + server.process.stderr,
        /calvin/,
      );
    },
  );

  await t.step("power follows, and asking twice changes nothing", async () => {
    for (const action of ["on", "on", "cycle", "shutdown", "off", "cycle", "off"]) {
      await api.setAssetPower({ id, action });
    }
    assert.deepEqual(bmc.resets.splice(0), [
      "On",
      "PowerCycle",
      "GracefulShutdown",
      "On",
      "ForceOff",
    ]);
    await exits(server.cli(["sandgorgon", "power", id]), 0, /^off$/m);
  });

  await t.step(
    "another certificate is sent nothing, and another machine is not switched",
    async () => {
      await api.updateAsset({ id, bmc_fingerprint: "0".repeat(64) });
      const before = bmc.requests;
      await assert.rejects(api.assetPower({ id }), { status: 502, message: /not the pinned one/ });
      assert.equal(bmc.requests, before);
      await api.updateAsset({ id, bmc_fingerprint: "" });

      await api.commissionAsset({ serial: "RF2", ...bmc.fields });
      assert.match((await settled(api, "RF2", "failed")).problem, /belongs to the machine RF1/);
      await assert.rejects(api.setAssetPower({ id: "RF2", action: "on" }), { status: 409 });
      assert.deepEqual(bmc.resets, []);
      await api.deleteAsset({ id: "RF2" });
      assert.equal((await api.listSecrets()).secrets.length, 1);
    },
  );

  await t.step(
    "provisioning boots from the network once, though the server dies meanwhile",
    async () => {
      const { promise, resolve } = Promise.withResolvers();
      const before = bmc.requests;
      bmc.held = promise;
      await api.provisionAsset({ id, image: "debian", hostname: "web-1" });
      await until("the BMC is asked", () => bmc.requests > before);
      await server.killAndRestart().finally(resolve);
      await settled(api, id, "provisioning");
      assert.deepEqual(bmc.boot, {
        BootSourceOverrideTarget: "Pxe",
        BootSourceOverrideEnabled: "Once",
      });
      assert.deepEqual(bmc.resets, ["On"]);
      await api.cancelAssetWork({ id });
    },
  );

  await t.step(
    "a drive is erased only if all were named, and its task is followed over a restart",
    async () => {
      await api.decommissionAsset({ id, confirm_serial: id, disks: ["D1"] });
      assert.match((await settled(api, id, "failed")).problem, /not named: D2/);
      const { script_url } = await api.decommissionAsset({ id, confirm_serial: id });
      await settled(api, id, "decommissioning");
      const machine = asMachine(server, script_url);
      assert.deepEqual((await machine.assetOrders({ id })).disks.map((own) => own.bmc_method), [
        "bmc_crypto_erase",
        null,
      ]);
      await assert.rejects(api.setAssetPower({ id, action: "off" }), /being wiped/);
      await assert.rejects(machine.eraseByBmc({ id, serial: "D9" }), { status: 409 });
      const ask = () => machine.eraseByBmc({ id, serial: "D1" });
      assert.equal((await ask()).status, "running");
      await server.killAndRestart();
      assert.deepEqual(await ask(), { status: "running", detail: "40%" });
      assert.equal((await ask()).status, "done");
      assert.equal(bmc.tasks.length, 1);
    },
  );

  await t.step({
    name: "IPMI works against ipmi_sim",
    ignore: lacks("ipmi_sim", "ipmitool"),
    async fn() {
      await using sim = await ipmiSim(scratch);
      const id = "IP1";
      await exits(
        server.cli([
          ...[
            "sandgorgon",
            "commission",
            id,
            "--mac",
            "525400aa0003",
            "--bmc",
            `127.0.0.1:${sim.port}`,
          ],
          ...[
            "--bmc-type",
            "ipmi",
            "--bmc-username",
            "admin",
            "--bmc-cipher-suite",
            "3",
            "--password-stdin",
            "--wait",
          ],
        ], { stdin: "s3cret\n" }),
        0,
        /is available/,
      );
      assert.equal((await api.getAsset({ id })).model, "R120");
      for (const [action, file] of [["on", "1"], ["off", "0"]]) {
        await api.setAssetPower({ id, action });
        assert.equal(scratch.read("ipmi/power"), file);
        assert.equal((await api.assetPower({ id })).power, action);
      }
      await api.provisionAsset({ id, image: "debian", hostname: "web-2" });
      await settled(api, id, "provisioning");
      assert.deepEqual([scratch.read("ipmi/boot"), scratch.read("ipmi/power")], ["pxe", "1"]);
      await api.cancelAssetWork({ id });
      await api.updateAsset({ id, bmc_password: "wrong" });
      await assert.rejects(api.assetPower({ id }), /cannot open an IPMI session/);
    },
  });
});
