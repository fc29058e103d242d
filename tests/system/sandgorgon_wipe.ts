import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { assert, exits, startFleet } from "../support/mod.ts";
import { redfish } from "../support/redfish.ts";
import { addImage, importCsv, metalOn, settled, tokenOf } from "../support/sandgorgon.ts";
import { loopMachine, SIZE } from "./loop_machine.ts";
import { put, read, sh, standIns } from "./scratch_system.ts";

/** They erase the file behind a device, as firmware does: without the kernel's cache knowing. */
const FIRMWARE = {
  nvme: `case $1 in
    id-ctrl) echo '{"sanicap": 3}' ;;
    sanitize) echo "$*" >>/run/nvme.log; sh /run/nvme.erase "$3" ;;
    sanitize-log) printf 'Sanitize Progress (SPROG) :  65535\\nSanitize Status (SSTAT) :  0x101\\n' ;;
  esac`,
  hdparm: `case $* in
    "-I /dev/sda") frozen='not\\tfrozen' ;;
    "-I /dev/sdb") frozen='\\tfrozen' ;;
    *) echo "$*" >>/run/hdparm.log; case $3 in *erase*) sh /run/hdparm.erase ;; esac; exit ;;
  esac
  printf "Security: \\n\\t\\tsupported\\n\\tnot\\tenabled\\n\\tnot\\tlocked\\n\\t$frozen\\n\\t\\tsupported: enhanced erase\\nChecksum: correct\\n"`,
};
const fill = ({ file }, source, size = SIZE) => `head -c ${size} ${source} 1<>${file}`;
const outline = (disks) =>
  Object.fromEntries(
    disks.map((
      { serial, result, method, verification, category },
    ) => [serial, [category ?? result, method, verification?.kind].filter(Boolean).join(" ")]),
  );

Deno.test("wiping", async (t) => {
  await using fleet = await startFleet({ settings: metalOn() });
  const { api, server, executables: { envoy } } = fleet;
  using _firmware = standIns(FIRMWARE);
  await importCsv(api, "serial\nM1\nM2\nM3\nM4");
  const follow = (machine, { id, script_url }) =>
    machine.run(
      ...["env", `MUSTER_ASSET_TOKEN=${tokenOf(script_url)}`, ...envoy, "sanitize"],
      ...["--server", server.url, "--ca", server.path("tls/ca"), "--asset", id],
    );
  const decommission = async (id, order) => {
    const started = await api.decommissionAsset({ id, confirm_serial: id, ...order });
    await settled(api, id, "decommissioning");
    return started;
  };
  const certificateOf = async (id) =>
    await api.getWipeCertificate({ id: (await settled(api, id, "decommissioned")).certificate_id });

  await t.step("a loop device full of data is wiped, verified and certified", async () => {
    using machine = await loopMachine();
    const [disk, unnamed] = [await machine.addDisk("DATA"), await machine.addDisk("SQUASHFS")];
    const started = await decommission("M1", { disks: ["data"] });
    // Only a built server has an envoy to hand out.
    const wiping = Deno.env.has("MUSTER_TEST_SERVER")
      ? machine.run(
        "sh",
        "-c",
        'curl -fsS --noproxy "*" "$0" | no_proxy="*" sh',
        started.script_url,
      )
      : follow(machine, started);
    await exits(wiping, 0, /^Certificate /m);
    assert.deepEqual([disk.isZero(), unnamed.isIntact()], [true, true]);
    const { disks } = await certificateOf("M1");
    assert.deepEqual(outline(disks), { DATA: "clear overwrite full" });
    assert.equal(disks[0].verification.bytes_read, SIZE);
  });

  await t.step(
    "a write fault, a mounted disk and an unnamed one each mean no certificate",
    async () => {
      using machine = await loopMachine();
      await machine.addDisk("FAULTY", { faulty: true });
      const unnamed = await machine.addDisk("UNNAMED", { name: "vdb", sysfs: {} });
      const mounted = await machine.addDisk("MOUNTED");
      await sh(
        `mkfs.ext4 -qF ${mounted.loop}; mkdir /run/mounted; mount -o ro ${mounted.loop} /run/mounted`,
      );
      const before = mounted.content();
      await exits(
        follow(machine, await decommission("M2", { disks: ["FAULTY", "MOUNTED"] })),
        1,
        /No certificate/,
      );
      const { problem, last_wipe } = await settled(api, "M2", "failed");
      assert.deepEqual(outline(last_wipe), {
        FAULTY: "failed overwrite",
        MOUNTED: "skipped",
        UNNAMED: "skipped",
      });
      assert.match(problem, /MOUNTED was skipped \(.* is mounted or in use\)/);
      assert.deepEqual([mounted.content().equals(before), unnamed.isIntact()], [true, true]);
      assert.equal((await api.listWipeCertificates({ q: "M2" })).total, 0);
      await sh("umount /run/mounted");
    },
  );

  await t.step(
    "disks are listed, and each gets the best method that really erases it",
    async () => {
      using machine = await loopMachine();
      const spinning = { "queue/rotational": 1 };
      const nvme = await machine.addDisk("NVME", { name: "nvme0n1", sysfs: {} });
      const ata = await machine.addDisk("ATA", { name: "sda", sysfs: spinning });
      const frozen = await machine.addDisk("FROZEN", { name: "sdb", sysfs: spinning });
      await addImage(fleet, "wipe", "wipe");
      await exits(follow(machine, await api.commissionAsset({ id: "M3", image: "wipe" })), 0);
      await api.deregisterImage({ id: "wipe" });
      const { inventory } = await settled(api, "M3", "available");
      assert.deepEqual(inventory.disks.map(({ serial, media }) => `${serial} ${media}`), [
        "NVME flash",
        "ATA magnetic",
        "FROZEN magnetic",
      ]);
      assert.ok([nvme, ata, frozen].every((disk) => disk.isIntact()));

      // Its block erase says that it is done, and leaves half of the disk.
      put(
        "/run/nvme.erase",
        `if [ "$1" = --sanact=2 ]; then ${fill(nvme, "/dev/zero", "6M")}; else ${
          fill(nvme, "/dev/urandom")
        }; fi`,
      );
      put("/run/hdparm.erase", fill(ata, "/dev/zero"));
      await exits(follow(machine, await decommission("M3")), 0);
      const { disks, category } = await certificateOf("M3");
      assert.deepEqual(outline(disks), {
        NVME: "purge nvme_crypto_erase sampled",
        ATA: "purge ata_enhanced_erase full",
        FROZEN: "clear overwrite full",
      });
      assert.equal(category, "clear");
      assert.match(
        disks.map(({ note }) => note).join(),
        /nvme_block_erase: .* still holds data.*frozen/,
      );
      assert.match(
        read("/run/hdparm.log"),
        /^.*set-pass muster \/dev\/sda\n.*erase-enhanced muster \/dev\/sda\n$/,
      );
    },
  );

  await t.step(
    "an erase by the BMC is read back too, and a purge never ends in an overwrite",
    async () => {
      using machine = await loopMachine();
      const disk = await machine.addDisk("SSD");
      const drive = { serial: "SSD", erase: () => assert.fail("the drive is locked") };
      await using bmc = redfish(server, { serial: "M4", drives: [drive] });
      await api.updateAsset({ id: "M4", ...bmc.fields });
      const order = { disks: ["SSD"], minimum: "purge" };
      await exits(
        follow(machine, await decommission("M4", order)),
        1,
        /SSD failed \(bmc_crypto_erase: the drive is locked\)/,
      );
      drive.erase = () => writeFileSync(disk.file, randomBytes(SIZE), { flag: "r+" });
      await exits(follow(machine, await decommission("M4", order)), 0);
      assert.deepEqual(outline((await certificateOf("M4")).disks), {
        SSD: "purge bmc_crypto_erase sampled",
      });
    },
  );

  await t.step("by hand, only what is named and confirmed is wiped", async () => {
    using machine = await loopMachine();
    const [one, other] = [await machine.addDisk("ONE"), await machine.addDisk("OTHER")];
    const sanitize = (...args) => machine.run(...envoy, "sanitize", ...args);
    await exits(sanitize(one.loop), 2, /Add --yes/);
    await exits(sanitize("ONE", "NONE", "--yes"), 1, /"NONE" is no whole disk/);
    assert.ok(one.isIntact());
    await exits(sanitize(one.loop, "--yes"), 0, /ONE .* sanitized/);
    assert.deepEqual([one.isZero(), other.isIntact()], [true, true]);
  });
});
