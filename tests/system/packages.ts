import * as fs from "node:fs";
import { Workbench } from "../support/local_run.ts";
import { assert, until } from "../support/mod.ts";
import { keepsContract } from "../support/resource_contract.ts";
import { localRepository } from "./apt_repository.ts";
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
  await localRepository();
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

  await test.step("a run's packages share a transaction, where their order allows", async () => {
    using _ = standIns({
      "apt-get":
        'echo "$*" | sed -n "s/.* install //p" >>/run/installs; exec /usr/bin/apt-get "$@"',
    });
    const install = async (crates) => {
      await sh("dpkg -r mu-a mu-b mu-c; : >/run/installs");
      return [await bench.actions(crates), read("/run/installs")];
    };
    const [a, b, c, none] = ["a", "b", "c", "none"].map((name) => ({
      name,
      type,
      package: `mu-${name}`,
    }));
    const file = { name: "f", type: "file", path: "$HOST/f" };
    const told = { name: "x", type: "exec", command: "true", on_notify: "run" };
    assert.deepEqual(
      await install({
        one: [a, file],
        two: [{ ...b, version: "1.0" }, { ...c, notify: "x" }, told],
      }),
      [
        "a:created f:created b:created c:created x:updated",
        "--allow-downgrades mu-a mu-b=1.0 mu-c\n",
      ],
    );
    assert.equal((await install({ one: [a, file, b], two: [c] }))[1], "mu-a mu-c\nmu-b\n");
    assert.equal((await install({ one: [a, told], two: [b] }))[1], "mu-a\nmu-b\n");
    assert.equal(
      (await install({
        one: [a],
        two: [{ ...none, notify: "four/x" }, c],
        three: [b],
        four: [told],
      }))[0],
      "a:created none:failed c:skipped b:created x:noop",
    );
    assert.doesNotMatch(look(), /mu-c/);
  });

  await test.step("a signed repository is used with its key, and not with another", async () => {
    await sh(
      `cp -r /var/repo /var/signed; cd /var/signed; export GNUPGHOME=/run/gnupg; mkdir -m 700 $GNUPGHOME
      for who in right wrong; do gpg -q --batch --passphrase '' --quick-gen-key $who ed25519; done
      printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" $(sha256sum <Packages | cut -c-64) $(wc -c <Packages) |
        gpg -u right --clearsign >InRelease
      gpg -a --export wrong >/run/wrong; mkdir -p ${bench.path("tree/files")}
      gpg --export right >${bench.path("tree/files/right")}; gpgconf --kill all
      mv /etc/apt/sources.list /run/`,
    );
    const repository = {
      name: "r",
      type: "repository",
      repository: "mu",
      url: "file:/var/signed",
      suites: "./",
    };
    const use = (more) =>
      bench.actions([{ ...repository, ...more }, { name: "c", type, package: "mu-c" }]);
    assert.equal(await use({ suites: "stable" }), "r:failed c:skipped");
    assert.equal(await use({ key: read("/run/wrong") }), "r:created c:failed");
    const fromWindows = `\ufeff${read("/run/wrong").replaceAll("\n", "\r\n")}`;
    assert.equal((await bench.one({ ...repository, key: fromWindows })).action, "noop");
    const [changed, installed] = await bench.run([{ ...repository, key_source: "right" }, {
      name: "c",
      type,
      package: "mu-c",
    }]);
    assert.deepEqual([changed.action, installed.action], ["updated", "created"], installed.output);
    await bench.one({ ...repository, state: "absent" });
    await sh("mv /run/sources.list /etc/apt/");
    await bench.one({ type, package: "mu-none" });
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
/** Answers the verbs of holds, which it keeps in a file, before all else. */
const holding = ({ add, drop, list = "none", file = "/run/holds", line = "$p" }, rest) =>
  `for p; do :; done; mkdir -p $(dirname ${file}); touch ${file}
  case "$*" in
    "${add} "*) echo "${line}" >>${file}; exit ;;
    "${drop} "*) sed -i "/$p/d" ${file}; exit ;;
    "${list}") exec cat ${file} ;;
  esac; ${rest}`;
const rpm = `[ "$1" != --import ] || exit 0; ${manager({ list: "-qa" })}`;
const world = `touch /etc/apk/world; for p; do case "$1 $p" in "add mu-"*)
  sed -i "/^\${p%=*}/d" /etc/apk/world; echo "$p" >>/etc/apk/world ;; esac; done`;
const taps = `case $1 in
  tap-info) [ -f /run/tap ] && echo "[{\\"installed\\": true, \\"remote\\": \\"$(cat /run/tap)\\"}]" || echo '[{}]'; exit ;;
  tap) echo "$4" >/run/tap; exit ;; untap) rm /run/tap; exit ;; esac`;
const STAND_INS = {
  dnf: {
    rpm,
    dnf: holding(
      {
        add: "versionlock add",
        drop: "versionlock delete",
        list: "-q -C versionlock list",
        line: "$p-0:2.0-1.*",
      },
      manager({ install: "-y install", remove: "-y remove" }),
    ),
  },
  zypper: {
    rpm,
    zypper: holding(
      {
        add: "-n addlock",
        drop: "-n removelock",
        file: "/etc/zypp/locks",
        line: "solvable_name: $p",
      },
      manager({ install: "--non-interactive install", remove: "--non-interactive remove" }),
    ),
  },
  apk: {
    apk: `${world}; ${
      manager({ list: "info -v", install: "add", remove: "del", format: "%s-%s" })
    }`,
  },
  pacman: { pacman: manager({ list: "-Q", install: "--noconfirm -S", remove: "--noconfirm -R" }) },
  brew: {
    brew: `${taps}; ${
      holding(
        { add: "pin", drop: "unpin", list: "list --pinned" },
        manager({ list: "list --versions", install: "install", remove: "uninstall" }),
      )
    }`,
  },
};
const REPOSITORIES = {
  dnf: [{ key: "k" }, /\[mu\]\nname=mu\nbaseurl=https:\S+\nenabled=1\ngpgcheck=1\ngpgkey=file:/],
  zypper: [{ trusted: true }, /gpgcheck=0/],
  apk: [{ key: "k", key_name: "mu.rsa.pub" }, /^https:\S+$/m],
  pacman: [{ trusted: true }, /\[mu\]\nSigLevel = Never\nServer = https:/],
  brew: [{}, /^https:\S+$/m],
};
const settings = () =>
  sh(
    `cat /run/holds /run/tap /etc/zypp/locks /etc/apk/world /etc/apk/repositories /etc/pacman.conf \\
    /etc/yum.repos.d/* /etc/zypp/repos.d/* 2>/dev/null || true`,
  );

for (const [name, programs] of Object.entries(STAND_INS)) {
  Deno.test(`a stand-in for ${name}`, async () => {
    await sh(
      `rm -rf /usr/bin/apt-get ${DB} /run/holds; mkdir -p ${DB} /etc/apk; : >/etc/apk/repositories`,
    );
    put("/etc/pacman.conf", "[options]\nIgnorePkg = other\n");
    using _ = standIns(programs);
    await managerKeepsContract({
      look: () => fs.readdirSync(DB).sort().map((own) => [own, read(`${DB}/${own}`)]),
      add: (own) => put(`${DB}/${own}`, "2.0-r0\n"),
      drop: (own) => fs.rmSync(`${DB}/${own}`),
      version: ["pacman", "brew"].includes(name) ? undefined : "1.10-r0",
    });

    using bench = new Workbench();
    const flips = (resource, opposite) =>
      keepsContract(bench, resource, {
        look: settings,
        drift: () => bench.one({ ...resource, ...opposite }),
      });
    await flips({ type, package: "mu-b", hold: true }, { hold: false });
    const [more, written] = REPOSITORIES[name];
    const repository = {
      type: "repository",
      repository: "mu",
      url: "https://example.org/r",
      ...more,
    };
    await flips(repository, { state: "absent" });
    assert.doesNotMatch(await settings(), written);
    await bench.one(repository);
    assert.match(await settings(), written);
    assert.match((await bench.one({ ...repository, suites: "s" })).error, /does not work with/);
  });
}
