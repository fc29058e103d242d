import { readFileSync } from "node:fs";
import { assert, exits, Process, run, startFleet, until } from "../support/mod.ts";
import { addImage, settled } from "../support/sandgorgon.ts";
import { put, read, sh, standIns } from "./scratch_system.ts";

const INSTALLER = "/usr/lib/debian-installer/images/12/amd64/text/debian-installer/amd64";
const MAC = "52:54:00:12:34:56";

/** Debian's installer takes minutes under emulation. With its kernel, this does its first step. */
const INIT = `#!/busybox sh
/busybox mkdir /proc; /busybox mount -t proc proc /proc
/busybox insmod /e1000.ko
/busybox ip address add 10.77.0.100/24 dev eth0; /busybox ip link set eth0 up
url=$(/busybox sed 's/.* url=\\([^ ]*\\).*/\\1/' /proc/cmdline)
until /busybox wget -q -O /preseed "$url"; do /busybox sleep 1; done
# No message of the kernel's may fall between its lines.
echo 1 >/proc/sys/kernel/printk
/busybox cat /preseed; echo "END OF PRESEED"
/busybox sleep 1000
`;

async function smallInitrd() {
  put("/run/initrd/init", INIT, 0o755);
  await sh(`cd /run/initrd; cp "$(command -v busybox)" .
    gzip -dc ${INSTALLER}/initrd.gz | cpio --quiet -i --to-stdout '*/e1000.ko' >e1000.ko
    ls | cpio --quiet -o -H newc >/run/initrd.cpio`);
  return readFileSync("/run/initrd.cpio");
}

Deno.test("a machine boots by PXE from dnsmasq, and is deployed by what its preseed runs", async () => {
  await sh(
    "ip tuntap add tap0 mode tap; ip address add 10.77.0.1/24 dev tap0; ip link set tap0 up",
  );
  await using fleet = await startFleet({
    settings: { sandgorgon: { enabled: true, boot_listen: "10.77.0.1:8480" } },
  });
  const { api } = fleet;
  await addImage(fleet, "debian", "preseed", {
    files: { kernel: readFileSync(`${INSTALLER}/linux`), initrd: await smallInitrd() },
    // On a busy host the kernel would take the emulated timer for a broken one, and panic.
    // Its self-tests and its defences against side channels are slow to emulate.
    kernel_args: "console=ttyS0 quiet no_timer_check panic=1 cryptomgr.notests mitigations=off",
  });
  const { id } = await api.commissionAsset({ serial: "QEMU 1", macs: [MAC] });
  await settled(api, id, "available");
  const key = `ssh-ed25519 ${"A".repeat(68)} it's $(me)`;
  await api.provisionAsset({ id, image: "debian", hostname: "web-7.fra", ssh_keys: [key] });

  const query = { interface: "tap0", subnet: "10.77.0.0/24", range: "10.77.0.100-10.77.0.100" };
  put("/run/dnsmasq.conf", await (await api.dhcpConfig(query)).text());
  await using dnsmasq = new Process([
    ...[
      "dnsmasq",
      "--no-daemon",
      "--conf-file=/run/dnsmasq.conf",
      "--port=0",
      "--no-ping",
      "--dhcp-leasefile=/run/leases",
    ],
  ]);
  await until("dnsmasq is up", () => dnsmasq.stderr.includes("TFTP root") || !dnsmasq.running);
  await using qemu = new Process([
    ...[
      "qemu-system-x86_64",
      "-accel",
      "tcg",
      "-m",
      "192",
      "-nodefaults",
      "-nographic",
      "-serial",
      "stdio",
    ],
    ...["-boot", "order=n,reboot-timeout=0", "-smbios", "type=1,serial=QEMU 1"],
    ...[
      "-netdev",
      "tap,id=lan,ifname=tap0,script=no,downscript=no",
      "-device",
      `e1000,netdev=lan,mac=${MAC}`,
    ],
  ]);
  await until("it has its preseed", () => qemu.stdout.includes("END OF PRESEED") || !qemu.running, {
    limitMs: 400_000,
  })
    .catch(() => {});
  const { stdout, stderr } = await qemu.stop("SIGKILL");
  assert.match(
    stdout,
    /d-i netcfg\/hostname string web-7.*END OF PRESEED/s,
    stdout + stderr + dnsmasq.stderr,
  );
  const { events } = await api.assetEvents({ assetID: id });
  assert.deepEqual(events.slice(-4).map(({ message }) => message), [
    `Booted from the network as ${MAC}, at 10.77.0.100`,
    "Fetched its kernel",
    "Fetched its initrd",
    "Fetched its installer's answers",
  ]);

  // This scratch system stands for the one that was installed.
  put("/run/preseed", /d-i debian-installer.*(?=END OF)/s.exec(stdout)[0].replaceAll("\r", ""));
  await sh("debconf-set-selections --checkonly /run/preseed");
  using _programs = standIns({
    "in-target":
      'mkdir /run/root && exec unshare --mount sh -c \'mount --bind /run/root /root && exec "$@"\' - "$@"',
    systemctl: 'echo "$*" >>/run/systemctl.log',
  });
  const late = /late_command string (.*)/.exec(read("/run/preseed"))[1];
  await exits(run(["sh", "-c", late], { env: { no_proxy: "*" } }), 0, /Enrolled as web-7\.fra/);
  assert.equal(read("/run/root/.ssh/authorized_keys"), `${key}\n`);
  assert.equal(read("/run/systemctl.log"), "enable --quiet muster-envoy.service\n");
  assert.equal((await settled(api, id, "provisioning")).work.phase, "installed");

  const start = /^ExecStart=(.*)/m.exec(read("/etc/systemd/system/muster-envoy.service"))[1];
  await using _envoy = new Process(["sh", "-c", `exec ${start}`]);
  await until("it is deployed", async () => (await api.getAsset({ id })).state === "deployed");
});
