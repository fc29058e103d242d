import * as fs from "node:fs";
import { assert, Scratch } from "../../../tests/support/mod.ts";
import { Programs } from "../resources/system/programs.ts";
import { groupsUsedBy } from "./collect.ts";
import { COLLECTORS } from "./collectors.ts";
import { TraitKeeper } from "./keeper.ts";
import { Probe } from "./probe.ts";

/** Collects a group from a made-up host: some files, and programs that print a fixed text. */
async function collect(group, files, programs = {}) {
  using scratch = new Scratch();
  scratch.write(files);
  for (const [name, text] of Object.entries(programs)) {
    scratch.write({ [`bin/${name}`]: `#!/bin/sh\n/bin/cat <<'END'\n${text}\nEND\n` });
    fs.chmodSync(scratch.path("bin", name), 0o755);
  }
  const found = new Programs(new AbortController().signal, [scratch.path("bin")]);
  return await COLLECTORS[group].collect(new Probe(found, scratch.root));
}

const every = (everyMs, collect) => ({ collect, everyMs, timeoutMs: 50 });

Deno.test("a collector that fails, hangs or floods costs only its own group", async () => {
  let [now, hangs] = [0, 0];
  const keeper = new TraitKeeper({
    clock: () => now,
    collectors: {
      good: every(10, () => ({ a: 1 })),
      flaky: every(10, () => now === 0 ? { b: 2 } : assert.fail("broke")),
      hung: every(10, () => new Promise(() => hangs++)),
      huge: every(10, () => ({ text: "x".repeat(2 ** 21) })),
    },
  });
  await keeper.current("all");
  now = 10;
  assert.deepEqual((await keeper.current("all")).traits, {
    good: { a: 1 },
    flaky: { b: 2, error: "broke" },
    hung: { error: "timed out after 50ms" },
    huge: { error: "larger than 1 MiB" },
  });
  assert.equal(hangs, 1);
});

Deno.test("each group keeps its own interval, and only what differs is sent", async () => {
  let now = 0;
  const collectors = { still: every(1000, () => ({ now })), moving: every(10, () => ({ now })) };
  const keeper = new TraitKeeper({ clock: () => now, collectors });
  const planned = await keeper.current(["still"]);
  assert.deepEqual(planned.traits, { still: { now: 0 } });
  await keeper.current("all");
  const { groupHash } = await import("../../contract/traits.ts");
  const have = { still: groupHash('{"now":0}'), moving: groupHash('{"now":0}'), gone: "x" };
  now = 10;
  await keeper.current("all");
  const { changed, removed } = keeper.updateFor(have);
  assert.deepEqual([changed, removed], [{ moving: { now: 10 } }, ["gone"]]);
  assert.equal((await keeper.current(["still"])).hash, planned.hash);
});

Deno.test("a policy waits only for the groups that it names", () => {
  const used = (text) => groupsUsedBy({ templates: { a: text } });
  assert.deepEqual(used("portraits"), []);
  assert.deepEqual(used("{{ traits.os.id }} {{ traits['users'] }}"), ["os", "users"]);
  assert.equal(used("{% assign all = traits %}"), "all");
  assert.equal(used("{{ traits[vars.group] }}"), "all");
});

Deno.test("the cloud and the hypervisor are told from DMI", async () => {
  const on = (vendor, product) => ({
    "sys/class/dmi/id/sys_vendor": `${vendor}\n`,
    "sys/class/dmi/id/product_name": `${product}\n`,
  });
  for (
    const [files, provider, kind, system] of [
      [on("Amazon EC2", "m7g.large"), "aws", "vm", "kvm"],
      [on("Amazon EC2", "m7g.metal"), "aws", "physical", "none"],
      [on("Microsoft Corporation", "Virtual Machine"), "none", "vm", "hyperv"],
      [
        { ...on("Google", "Google Compute Engine"), ".dockerenv": "" },
        "gcp",
        "container",
        "docker",
      ],
      [{}, "none", "physical", "none"],
    ]
  ) {
    assert.deepEqual(await collect("cloud", files), { provider });
    assert.deepEqual(await collect("virtualization", files), { kind, system });
  }
});

Deno.test("ports, users, mounts, services and the firewall are read", async () => {
  const tcp = "0: 0100007F:1538 0:0 0A\n1: 00000000:0016 0:0 0A\n2: 0200000A:9C40 0:0 01\n";
  assert.deepEqual(await collect("listening_ports", { "proc/net/tcp": tcp }), {
    tcp: [22, 5432],
    udp: [],
    exposed_tcp: [22],
    exposed_udp: [],
  });
  const accounts = { "etc/passwd": "al:hash:7:8:A B:/h:/sh\n", "etc/group": "a:x:8:\nb:x:9:al\n" };
  assert.deepEqual(await collect("users", accounts), {
    al: { uid: 7, gid: 8, home: "/h", shell: "/sh", groups: ["a", "b"] },
  });
  const df = "/dev/a ext4 100 40 60 40% /my disk\ntmpfs tmpfs 9 0 9 0% /run";
  assert.deepEqual(await collect("filesystems", {}, { df }), {
    "/my disk": { device: "/dev/a", type: "ext4", size: 102400, used_percent: 40 },
  });
  const systemctl = "a.service loaded active running A\nb.service loaded failed failed B";
  assert.deepEqual(await collect("services", { "run/systemd/system/x": "" }, { systemctl }), {
    manager: "systemd",
    running: ["a"],
    failed: ["b"],
  });
  const nft = '{"nftables":[{"chain":{"hook":"input","policy":"drop"}},{"rule":{}}]}';
  assert.deepEqual(await collect("firewall", {}, { nft }), {
    backend: "nftables",
    rules: 1,
    input_policy: "drop",
  });
});

Deno.test("every package manager's updates are read", async () => {
  for (
    const [program, text] of Object.entries({
      "apt-get": "Inst a-b [1] (2-r0 Debian:13 [amd64])\nInst new (1 Debian)\nConf a-b (2-r0)",
      dnf: "a-b.x86_64   2-r0   baseos",
      zypper: "S | Repository | Name | Current | Available\nv | Main | a-b | 1 | 2-r0 | x86_64",
      apk: "Installed:  Available:\na-b-1-r0   < 2-r0",
      pacman: "a-b 1 -> 2-r0",
      brew: "a-b (1) < 2-r0",
    })
  ) {
    const found = await collect("updates", {}, { [program]: text });
    assert.deepEqual(found, { count: 1, available: { "a-b": "2-r0" } }, program);
  }
});
