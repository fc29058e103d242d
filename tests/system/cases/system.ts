/** Cases of the contract that change the system. `look` is a script that shows all they may touch. */
import { LoneDesk } from "../../../src/envoy/reboots/request.ts";
import { localRepository } from "../apt_repository.ts";
import { kernelStandIns, systemdStandIn, sysvService } from "../stand_ins.ts";
import { sh } from "../scratch_system.ts";

const on = (resource, drift, look, arrange) => ({
  resource,
  drift: typeof drift === "string" ? () => sh(drift) : drift,
  look: () => sh(`set +e; { ${look}; } 2>&1; true`),
  arrange,
});
/** A resource, and then its removal, which drifts by the resource's coming back. */
const both = (resource, drift, look, { arrange, gone = { ...resource, state: "absent" } } = {}) => [
  on(resource, drift, look, arrange),
  on(gone, (bench) => bench.one(resource), look, arrange),
];
const listing = (folder) => `grep -r . ${folder}; ls -li --full-time ${folder}`;

const ACCOUNTS = "cat /etc/passwd /etc/group /etc/shadow /var/mu/.ssh/authorized_keys";
const KEYS = "/var/mu/.ssh/authorized_keys";
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI+/x";
const user = { type: "user", user: "mu", home: "/var/mu" };
const keys = { type: "authorized_key", user: "mu" };
const unit = { type: "systemd_unit", unit: "mu.service" };
const UNITS = listing("/etc/systemd/system/mu*");
const MOUNTS = "cat /etc/fstab; grep /var/mu /proc/self/mounts";
const mount = { type: "mount", path: "/var/mu disk", device: "mu", fstype: "tmpfs" };
const MODULES = `${listing("/etc/modprobe.d /etc/modules-load.d")}; ls /sys/module`;
const withUser = () => sh("id mu || useradd -m -d /var/mu mu");
const makeAuthority = (bench) =>
  sh(
    `[ -f /run/ca ] || openssl req -x509 -newkey ed25519 -nodes -keyout /run/ca -out /run/ca.crt -subj /CN=mu
    mkdir -p ${bench.path("tree/files")}; cat /run/ca /run/ca.crt >${bench.path("tree/files/ca")}`,
  );

/** It only notes the request. `tests/reboots_test.ts` follows one through a fleet. */
const reboots = new LoneDesk();

export const SYSTEM_CASES = [
  {
    resource: { type: "reboot", if_required: true, command: "false" },
    arrange: (bench) => (bench.facilities = { reboots }, sh("touch /run/reboot-required")),
    look: () => reboots.request,
    drift: () => reboots.request = undefined,
  },
  ...both({ type: "group", group: "mu-g", gid: 4100 }, "groupmod -g 4101 mu-g", ACCOUNTS),
  ...both(
    { ...user, uid: 4200, comment: "M U", groups: "users" },
    "usermod -c x -G adm mu",
    ACCOUNTS,
  ),
  on({ ...user, group: "users" }, "usermod -g mu mu", ACCOUNTS, withUser),
  on({ ...user, state: "locked" }, "usermod -e '' mu", ACCOUNTS, withUser),
  ...both({ ...keys, key: `${KEY} new` }, `echo 'no-pty ${KEY} old' >${KEYS}`, ACCOUNTS),
  on({ ...keys, keys: [], exclusive: true }, `echo '${KEY}' >${KEYS}`, ACCOUNTS),
  ...both(
    { type: "sudoers", rule: "mu", user: "mu" },
    "echo >>/etc/sudoers.d/muster-mu",
    listing("/etc/sudoers.d"),
  ),
  ...both(
    { type: "cron", job: "j", schedule: "@daily", command: "date" },
    "echo >>/etc/cron.d/muster-j",
    listing("/etc/cron.d"),
    { arrange: () => sh("mkdir -p /etc/cron.d") },
  ),
  ...both(
    { type: "repository", repository: "mu", url: "file:/var/repo", suites: "./", trusted: true },
    "echo Enabled: no >>/etc/apt/sources.list.d/muster-mu.sources",
    listing("/etc/apt/sources.list.d"),
    { arrange: () => localRepository() },
  ),
  ...both({ type: "package", package: "mu-b" }, "dpkg -r mu-b", "cat /var/lib/dpkg/status"),
  on(
    { type: "service", service: "mu", state: "running", enabled: true },
    "service mu stop",
    "ls /run/mu.up /etc/rc2.d",
    sysvService,
  ),
  ...both({ ...unit, content: "[Unit]\n" }, "echo >/etc/systemd/system/mu.service", UNITS, {
    arrange: (_, stack) => stack.use(systemdStandIn()),
  }),
  on({ ...unit, state: "masked" }, "rm /etc/systemd/system/mu.service", UNITS, (_, stack) => {
    stack.use(systemdStandIn());
    return sh("rm /etc/systemd/system/mu.service");
  }),
  on({ type: "hostname", hostname: "mu-1" }, "hostname other", "hostname; cat /etc/hostname"),
  ...both(
    { type: "hosts_entry", ip: "10.9.8.7", names: ["mu.example", "mu"] },
    "echo 10.0.0.1 mu >>/etc/hosts",
    "cat /etc/hosts",
  ),
  on(
    { type: "timezone", timezone: "Asia/Tokyo" },
    "ln -sf /usr/share/zoneinfo/UTC /etc/localtime",
    "date +%Z; cat /etc/timezone",
  ),
  ...both(
    { type: "sysctl", key: "net.ipv4.ip_local_port_range", value: "20000  30000" },
    "echo 40000 50000 >/proc/sys/net/ipv4/ip_local_port_range",
    `cat /proc/sys/net/ipv4/ip_local_port_range; ${listing("/etc/sysctl.d")}`,
  ),
  ...both(
    { type: "kernel_module", module: "mu-m", options: { a: 1 } },
    "modprobe -r mu_m",
    MODULES,
    {
      arrange: kernelStandIns,
    },
  ),
  on({ type: "kernel_module", module: "mu-m", state: "blocked" }, "modprobe mu_m", MODULES),
  ...both(
    { ...mount, options: ["size=1m", "noexec"] },
    "mount -o remount,exec '/var/mu disk'",
    MOUNTS,
  ),
  on({ ...mount, state: "unmounted" }, "mount '/var/mu disk'", MOUNTS),
  ...both(
    { type: "swap", path: "/var/mu.swap", size: "1M", priority: 3 },
    "swapoff /var/mu.swap",
    "cat /etc/fstab /proc/swaps; ls -l /var/mu.swap",
    { arrange: kernelStandIns },
  ),
  ...both(
    { type: "firewall", rule: "web", port: [80, "8000-8099"], from: ["10.0.0.0/8", "fd00::/8"] },
    "nft add rule inet muster input accept",
    `nft list ruleset; ${listing("/etc/muster/firewall* /etc/nftables.conf")}`,
  ),
  ...both(
    { type: "ca_certificate", certificate: "mu", source: "ca" },
    ": >/etc/ssl/certs/ca-certificates.crt",
    "cksum /etc/ssl/certs/ca-certificates.crt; ls /usr/local/share/ca-certificates",
    { arrange: makeAuthority },
  ),
];
