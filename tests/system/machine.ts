import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert } from "../support/mod.ts";
import { put, read, sh } from "./scratch_system.ts";
import { kernelStandIns, systemdStandIn } from "./stand_ins.ts";

Deno.test("the real nftables passes what the rules accept, also after a boot", async () => {
  using bench = new Workbench();
  await sh(`ip netns add far; ip link add near type veth peer name far netns far
    ip addr add 10.9.0.1/24 dev near; ip link set near up
    ip -n far addr add 10.9.0.2/24 dev far; ip -n far link set far up`);
  using _a = Deno.listen({ port: 8001 });
  using _b = Deno.listen({ port: 8002 });
  const open = async (port) =>
    (await sh(`ip netns exec far bash -c ': </dev/tcp/10.9.0.1/${port}' && echo yes || true`)) !==
      "";
  const rule = (rule, more) => ({ name: rule, type: "firewall", rule, ...more });
  const rules = {
    base: [
      rule("rest", { protocol: "tcp", action: "reject", priority: 99 }),
      rule("in", { policy: "drop" }),
    ],
    web: [rule("web", { port: 8001, from: "10.9.0.0/24", interface: "near" })],
  };
  assert.equal(await bench.actions(rules), "rest:created in:created web:created");
  await sh("nft flush ruleset; nft -f /etc/nftables.conf");
  assert.equal(await bench.actions(rules), "rest:noop in:noop web:noop");
  assert.match(await sh("nft list table inet muster"), /policy drop/);
  assert.deepEqual([await open(8001), await open(8002)], [true, false]);

  assert.match((await bench.one(rule("x", { policy: "accept" }))).error, /both set the policy/);
  await bench.one(rule("web", { state: "absent" }));
  assert.equal(await open(8001), false);
  await bench.run(["rest", "in"].map((name) => rule(name, { state: "absent" })));
  assert.doesNotMatch(await sh("nft list ruleset"), /muster/);
});

Deno.test("what the kernel refuses is not saved for the next boot", async () => {
  using bench = new Workbench();
  put("/etc/fstab", "# ours\nmu\t/var/m\ttmpfs\tro\n");
  const mount = { type: "mount", path: "/var/m", device: "mu", fstype: "tmpfs" };
  assert.match((await bench.one({ ...mount, options: "nonsense" })).error, /mount exited/);
  await bench.one({ ...mount, options: "ro" });
  assert.equal(read("/etc/fstab"), "# ours\nmu\t/var/m\ttmpfs\tro\n");
  assert.match((await bench.one(mount)).summary, /remounts/);
  put("/var/m/writable", "");
  assert.match((await bench.one({ ...mount, device: "other" })).error, /mu is mounted/);

  const sysctl = { type: "sysctl", key: "net.ipv4.conf.lo.forwarding", value: "many" };
  assert.match((await bench.one(sysctl)).error, /kernel refuses/);
  assert.match((await bench.one({ ...sysctl, key: "net.none" })).error, /has no net.none/);
  assert.deepEqual(fs.globSync("/etc/sysctl.d/zz-muster*"), []);

  await bench.one({ type: "directory", path: "/var/m", purge: true, keep: "writable" });
  await sh("mkdir -p /var/p/q/m; mount --bind /var/m /var/p/q/m; touch /var/p/q/stray");
  assert.equal(
    (await bench.one({ type: "directory", path: "/var/p", purge: true })).diff,
    "-q/stray\n",
  );
  put("/var/p/.git/HEAD", "");
  for (
    const [type, path] of [["directory", "/var/p"], ["git", "/var/p"], ["directory", "/var/m"]]
  ) {
    assert.match((await bench.one({ type, path, state: "absent" })).error, /is a mount point/);
  }
  assert.ok(fs.existsSync("/var/m/writable"), "no removal enters another file system");
});

Deno.test("data is never made into swap space, and a swap file can be resized", async () => {
  using bench = new Workbench();
  await kernelStandIns();
  const swap = { type: "swap", path: "/var/s", size: "1M", priority: 1 };
  put("/var/s", "data");
  for (const state of ["present", "absent"]) {
    assert.match((await bench.one({ ...swap, state })).error, /not swap space/);
  }
  fs.rmSync("/var/s");
  await bench.one(swap);
  assert.match((await bench.one({ ...swap, size: "2 MiB" })).summary, /^stops using.*2 MiB; uses/);
  assert.equal(await sh("stat -c '%s %a' /var/s"), "2097152 600\n");
});

Deno.test("a hosts entry takes its names from other addresses of its family alone", async () => {
  using bench = new Workbench();
  put("/etc/hosts", "# db\n10.0.0.1  DB\tweb # old\n10.0.0.2 db\n::2 db\n10.0.0.3 db.example\n");
  await bench.one({ type: "hosts_entry", ip: "10.0.0.3", names: ["db.example", "db"] });
  assert.equal(
    read("/etc/hosts"),
    "# db\n10.0.0.1\tweb # old\n::2 db\n10.0.0.3 db.example\n10.0.0.3\tdb\n",
  );
});

Deno.test("a unit is stopped before it goes, and a host without systemd says so", async () => {
  using bench = new Workbench();
  const unit = { type: "systemd_unit", unit: "mu.service", content: "[Unit]\n" };
  assert.match((await bench.one(unit)).error, /does not run systemd/);
  using _ = systemdStandIn();
  await bench.one(unit);
  await bench.one({ ...unit, drop_in: "more" });
  assert.equal(read("/etc/systemd/system/mu.service.d/more.conf"), "[Unit]\n");
  await bench.one({ ...unit, state: "absent" });
  assert.equal(
    read("/run/mu.log"),
    "daemon-reload\ndaemon-reload\ndisable and stop\ndaemon-reload\n",
  );
});

Deno.test("a download trusts an authority once the host does, and not after", async () => {
  using bench = new Workbench();
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  await sh(`cd /run; openssl req -x509 ${key} -keyout ca.key -out ca.crt -subj /CN=mu
    openssl req -x509 ${key} -keyout key -out crt -subj /CN=site -CA ca.crt -CAkey ca.key \\
      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE`);
  const tls = { hostname: "127.0.0.1", port: 8443, cert: read("/run/crt"), key: read("/run/key") };
  await using _ = Deno.serve({ ...tls, onListen() {} }, () => new Response(""));
  const checksum = (await sh("sha512sum </dev/null")).slice(0, 128);
  const download = (name) =>
    bench.one({ type: "download", path: `$HOST/${name}`, url: "https://127.0.0.1:8443", checksum });
  const authority = {
    type: "ca_certificate",
    certificate: "mu",
    content: read("/run/ca.key") + read("/run/ca.crt"),
  };
  assert.match((await download("a")).error, /certificate/);
  await bench.one(authority);
  assert.doesNotMatch(read("/usr/local/share/ca-certificates/muster-mu.crt"), /PRIVATE/);
  assert.equal((await download("a")).action, "created");
  await bench.one({ ...authority, state: "absent" });
  assert.match((await download("b")).error, /certificate/);
  assert.equal(await sh("find /etc/ssl/certs -xtype l -lname '*muster*'"), "");
});
