import { seedEnvoys } from "../scripts/bench/inventory.ts";
import { COLLECTORS } from "../src/envoy/traits/collectors.ts";
import { assert, exits, motd, request, startFleet } from "./support/mod.ts";

Deno.test("an envoy reports its groups, and a restart loses none", async () => {
  await using fleet = await startFleet();
  const envoy = await fleet.enroll("a");
  await fleet.publish(motd("{{ traits.packages.manager }}"));
  await exits(envoy.cli(["once"]), 0);
  const reported = async () => (await fleet.api.getTraits({ hostname: "a" })).traits;
  const groups = [...Object.keys(COLLECTORS), "security"].filter((name) => name !== "updates")
    .sort();
  assert.deepEqual(Object.keys(await reported()), groups);
  assert.equal(fleet.read("a", "motd"), (await reported()).packages.manager);

  await fleet.publish(motd("plain"));
  envoy.start();
  await fleet.untilFile("a", "motd", "plain");
  assert.deepEqual(Object.keys(await reported()), groups);
});

Deno.test("inventory filters, shows, and keeps a host's text as text", async () => {
  await using fleet = await startFleet();
  const installed = { "python3.11": "3.11.2", python3: "3" };
  await seedEnvoys(fleet.server, [
    ["a", { os: { id: "debian", name: '=cmd|"x",y' }, ports: { tcp: [22, 80] } }],
    ["b", { os: { id: "debian", name: "\x1b[2J" }, packages: { installed }, n: { n: -1 } }],
    ["c", {}],
    ...Array.from({ length: 250 }, (_, at) => [`z${at}`, { os: { id: "alpine" } }]),
  ]);
  const hosts = async (...where) =>
    (await fleet.api.getInventory({ where })).envoys.map(({ hostname }) => hostname).join();
  assert.equal(await hosts("os.id=debian"), "a,b");
  assert.equal(await hosts("os.id=debian", "ports.tcp=80"), "a");
  assert.equal(await hosts("packages.installed.python3.11=3.11.2"), "b");
  assert.equal(await hosts('os.name==cmd|"x",y'), "a");
  assert.equal(await hosts("os.constructor=undefined"), "");
  const all = await fleet.api.getInventory({});
  assert.deepEqual([all.count, all.envoys.length], [253, 253]);
  assert.deepEqual(all.envoys[0], {
    hostname: "a",
    ip_address: "192.0.2.1",
    collected_at: null,
    traits: { "os.id": "debian", "os.name": '=cmd|"x",y', "ports.tcp": [22, 80] },
  });
  for (const query of ["where=os.id", "where=os.id!=x", "where==x", "show=os.id=x"]) {
    const { status, body } = await request(fleet.server, "GET", `/api/v1/inventory?${query}`);
    assert.equal(status, 400, query);
    assert.match(body.message, /where|show/);
  }

  const cli = (...args) => fleet.server.cli(["inventory", "--where", "os.id=debian", ...args]);
  const lines = (await exits(cli("--show", "os,ports.tcp,n", "--csv"), 0)).stdout.split("\n");
  assert.deepEqual(lines.slice(0, 2), [
    "hostname,ip_address,os.id,os.name,ports.tcp,n.n",
    `a,192.0.2.1,debian,"'=cmd|""x"",y",22 80,`,
  ]);
  assert.ok(lines[2].endsWith(",,-1") && !lines[2].includes("\x1b"));
  await exits(cli(), 0, /^HOSTNAME +ADDRESS +os\.id.*\na +192\.0\.2\.1 +debian\n/);
  assert.equal(JSON.parse((await cli("--json")).stdout).count, 2);
});
