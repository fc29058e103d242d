import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert, until } from "../support/mod.ts";
import { keepsContract } from "../support/resource_contract.ts";
import { put, read, sh, standIns } from "./scratch_system.ts";

const type = "package";

/** The one contract of every manager. `host` is its own way to list, add and drop packages. */
async function managerKeepsContract({ look, add, drop, version }) {
  using bench = new Workbench();
  await keepsContract(bench, { type, package: ["mu-a", "mu-b"] }, {
    look,
    drift: () => drop("mu-b"),
  });
  await keepsContract(bench, { type, package: ["mu-a", "mu-b"], state: "absent" }, {
    look,
    drift: () => add("mu-a"),
  });
  const pinned = { type, package: "mu-a", version: version ?? "1" };
  if (version) await keepsContract(bench, pinned, { look, drift: () => add("mu-a") });
  else assert.match((await bench.one(pinned)).error, /cannot install a chosen version/);
  assert.match((await bench.one({ type, package: "mu-none" })).error, /exited with/);
}

Deno.test("the real apt, on a local repository", async (test) => {
  await sh("rm -rf /etc/apt/sources.list* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*");
  // An empty database keeps it quick, and keeps this system's own triggers out of it.
  await sh("rm -f /var/lib/dpkg/triggers/*; : >/var/lib/dpkg/status");
  put("/etc/apt/sources.list", "deb [trusted=yes] file:/var/repo ./\n");
  for (const [name, version] of [["mu-a", "1.10"], ["mu-a", "2.0"], ["mu-b", "1.0"]]) {
    const control = `Package: ${name}\nVersion: ${version}\nArchitecture: all\n` +
      `Provides: ${name}-virtual\nMaintainer: none\nDescription: test\n`;
    put("/var/build/DEBIAN/control", control);
    const file = `${name}_${version}.deb`;
    await sh(`mkdir -p /var/repo; cd /var/repo; dpkg-deb -b /var/build ${file}
      { cat /var/build/DEBIAN/control; echo "Filename: ./${file}"; echo "Size: $(wc -c <${file})"
        echo "SHA256: $(sha256sum ${file} | cut -c-64)"; echo; } >>Packages`);
  }
  const look = () => read("/var/lib/dpkg/status");
  await managerKeepsContract({
    look,
    add: (name) => sh(`apt-get -y install ${name}`),
    drop: (name) => sh(`dpkg -r ${name}`),
    version: "1.10",
  });

  using bench = new Workbench();
  await test.step("a hold outlasts a change of version", async () => {
    await keepsContract(bench, { type, package: "mu-a", version: "1.10", hold: true }, {
      look,
      drift: () => sh("dpkg -i /var/repo/mu-a_2.0.deb; apt-mark hold mu-a"),
    });
    const released = await bench.one({ type, package: "mu-a", hold: false });
    assert.equal(released.summary, "releases mu-a");
    assert.equal((await sh("apt-mark showhold")).trim(), "");
  });

  await test.step("a name is no pattern, and a virtual package is no success", async () => {
    assert.match((await bench.one({ type, package: "mu.b" })).error, /Couldn't find any package/);
    assert.doesNotMatch(look(), /mu-b/);
    assert.match((await bench.one({ type, package: "mu-b-virtual" })).error, /real package's name/);
  });

  await test.step("a run asks once, and again after a change", async () => {
    using _ = standIns({ "dpkg-query": 'echo >>/run/asked; exec /usr/bin/dpkg-query "$@"' });
    const a = { name: "a", type, package: "mu-a" };
    const b = { name: "b", type, package: "mu-b" };
    assert.equal(await bench.actions([a, b]), "a:noop b:noop");
    assert.equal(read("/run/asked"), "\n");
    const drop = { name: "x", type: "exec", command: "dpkg -r mu-b", only_if: "true" };
    assert.equal(await bench.actions([a, drop, b]), "a:noop x:updated b:created");
  });

  await test.step("the lists are fetched again only once the repositories change", async () => {
    using _ = standIns({ "apt-get": 'echo "$2" >>/run/calls; exec /usr/bin/apt-get "$@"' });
    await bench.one({ type, package: "mu-none" });
    assert.doesNotMatch(read("/run/calls"), /update/);
    put("/etc/apt/sources.list.d/new.list", "# none\n");
    await bench.one({ type, package: "mu-none" });
    assert.match(read("/run/calls"), /update/);
  });

  await test.step("a busy lock is waited for", async () => {
    put("/etc/apt/apt.conf.d/slow", 'DPkg::Pre-Invoke { "touch /run/locked; sleep 2"; };');
    const other = sh("apt-get -y remove mu-b");
    await until("the lock is taken", () => fs.existsSync("/run/locked"));
    fs.rmSync("/etc/apt/apt.conf.d/slow");
    assert.equal((await bench.one({ type, package: "mu-a", state: "absent" })).action, "removed");
    await other;
  });
});

const DB = "/run/packages";
/** A manager that keeps a file for each package, and obeys only the verbs that it is given. */
const manager = ({ list = "none", install, remove, format = "%s %s" }) =>
  `cd ${DB}
  case "$*" in
    "${list}"*) for p in *; do [ ! -f "$p" ] || printf '${format}\\n' "$p" "$(cat "$p")"; done ;;
    "${install} "*) for p; do case $p in
      mu-none) exit 1 ;; mu-?) echo 2.0-r0 >"$p" ;; mu-?[=-]*) echo "\${p#mu-??}" >"\${p%"\${p#mu-?}"}" ;;
    esac; done ;;
    "${remove} "*) for p; do case $p in mu-*) rm "$p" ;; esac; done ;;
    update) ;;
    *) exit 64 ;;
  esac`;
const rpm = manager({ list: "-qa" });
const STAND_INS = {
  dnf: { rpm, dnf: manager({ install: "-y install", remove: "-y remove" }) },
  zypper: {
    rpm,
    zypper: manager({ install: "--non-interactive install", remove: "--non-interactive remove" }),
  },
  apk: { apk: manager({ list: "info -v", install: "add", remove: "del", format: "%s-%s" }) },
  pacman: { pacman: manager({ list: "-Q", install: "--noconfirm -S", remove: "--noconfirm -R" }) },
  brew: { brew: manager({ list: "list --versions", install: "install", remove: "uninstall" }) },
};

for (const [name, programs] of Object.entries(STAND_INS)) {
  Deno.test(`a stand-in for ${name}`, async () => {
    await sh(`rm -rf /usr/bin/apt-get ${DB}; mkdir ${DB}`);
    using _ = standIns(programs);
    await managerKeepsContract({
      look: () => fs.readdirSync(DB).sort().map((own) => [own, read(`${DB}/${own}`)]),
      add: (own) => put(`${DB}/${own}`, "2.0-r0\n"),
      drop: (own) => fs.rmSync(`${DB}/${own}`),
      version: ["pacman", "brew"].includes(name) ? undefined : "1.10-r0",
    });
    using bench = new Workbench();
    assert.match((await bench.one({ type, package: "mu-a", hold: true })).error, /does not work/);
  });
}
