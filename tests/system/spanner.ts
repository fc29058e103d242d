import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Fleet } from "../../scripts/fleet/mod.ts";
import { assert, defaultExecutables, exits, Scratch, treeOf, until } from "../support/mod.ts";
import {
  boltSettings,
  formSpanner,
  ownersOf,
  shareKey,
  untilAllHeard,
  untilInStep,
} from "../support/spanner.ts";
import { sh } from "./scratch_system.ts";

/**
 * Bolts a and b share a bridge, and c is behind a router that passes no multicast. This process is
 * that router, so it reaches every bolt even while they are cut off from each other.
 */
const PLACES = {
  a: "10.13.1.11",
  b: "10.13.1.12",
  c: "10.13.2.13",
  "a-1": "10.13.1.21",
  "b-1": "10.13.1.22",
  "c-1": "10.13.2.23",
  "c-2": "10.13.2.24",
};
const GOSSIP = { multicast_group: "224.0.0.77", multicast_port: 15340 };
const routing = (on) => sh(`echo ${Number(on)} > /proc/sys/net/ipv4/ip_forward`);
const inside = (name, command) => ["nsenter", `--net=/run/netns/${name}`, ...command];

async function layNetwork() {
  for (const site of [1, 2]) {
    await sh(`ip link add site${site} type bridge mcast_snooping 0 &&
      ip addr add 10.13.${site}.1/24 dev site${site} && ip link set site${site} up`);
  }
  for (const [name, address] of Object.entries(PLACES)) {
    const site = address.split(".")[2];
    await sh(
      `ip netns add ${name} && ip link add to-${name} type veth peer name eth0 netns ${name} &&
      ip link set to-${name} master site${site} up && ip -n ${name} link set lo up &&
      ip -n ${name} addr add ${address}/24 dev eth0 && ip -n ${name} link set eth0 up &&
      ip -n ${name} route add default via 10.13.${site}.1`,
    );
  }
  await routing(true);
}

function settingsOf(id, { apiPort }, multicast) {
  return boltSettings(id, {
    server: { hostname: PLACES[id], api_listen: `:${apiPort}`, grpc_listen: ":1530" },
    spanner: { transport: { multicast, ...GOSSIP } },
  });
}

async function startBolt(stack, id) {
  const { muster, envoy } = defaultExecutables();
  const fleet = stack.use(new Fleet(new Scratch(), { muster: inside(id, muster), envoy }));
  const { server } = fleet;
  Object.defineProperty(server, "url", { value: `https://${PLACES[id]}:${server.apiPort}` });
  await server.init(settingsOf(id, server, true));
  await server.start();
  return fleet;
}

Deno.test("three bolts and their envoys, each in a network of its own", async (t) => {
  await layNetwork();
  await using stack = new AsyncDisposableStack();
  const [a, b, c] = await Promise.all(["a", "b", "c"].map((id) => startBolt(stack, id)));
  const bolts = { a, b, c };
  const hosts = Object.keys(PLACES).filter((name) => name.includes("-"));
  const publish = ({ server }, content) => {
    const tree = treeOf([{ name: "motd", type: "file", path: "$HOST/motd", content }]);
    return server.cli(["config", "publish", a.writeTree(tree), "--force"]);
  };
  const untilAllSay = (text) => Promise.all(hosts.map((host) => a.untilFile(host, "motd", text)));
  const seenFrom = async ({ api }) =>
    Object.fromEntries((await api.spannerStatus()).bolts.map((own) => [own.bolt_id, own]));

  await t.step("join, and enrol every host through one of them", async () => {
    await formSpanner(a, b, c);
    await shareKey(a, b, c);
    await a.api.initStacks({});
    for (const { api } of [b, c]) await api.joinStacks({});
    const { token } = await a.api.createEnrollToken({ pattern: "*", uses: hosts.length });
    const { envoy: program } = a.executables;
    await Promise.all(hosts.map(async (host) => {
      a.executables.envoy = inside(host, program);
      const envoy = a.newEnvoy(host);
      await exits(envoy.enroll(a.server, "--token", token), 0);
      envoy.start();
      await bolts[host[0]].untilConnected(host);
    }));
    await until("b knows all of the ops-puddle", async () => {
      return (await b.api.opsPuddleStatus()).members.length === 3;
    });
  });

  await t.step("publish once, and converge everywhere", async () => {
    await exits(publish(b, "one"), 0, /served by 3 of 3 bolts/);
    await untilAllSay("one");
    await until("c counts them", async () => (await c.api.spannerStatus()).totals.converged === 4);
  });

  await t.step(
    "hear counters by multicast on a shared link, and by pull across the router",
    async () => {
      await until("a hears b", async () => (await seenFrom(a)).b.source === "multicast");
      await until("b hears a", async () => (await seenFrom(b)).a.source === "multicast");
      const { a: first, b: second } = await seenFrom(c);
      assert.deepEqual([first.source, second.source, first.envoy_count], ["pull", "pull", 1]);
    },
  );

  await t.step("send them to the group and the port of their settings", async () => {
    const socket = createSocket("udp4");
    const heard = new Set();
    try {
      socket.on("message", (_bytes, { address }) => heard.add(address));
      await once(socket.bind(GOSSIP.multicast_port), "listening");
      socket.addMembership(GOSSIP.multicast_group, "10.13.1.1");
      await until("a is heard there", () => heard.has(PLACES.a));
    } finally {
      socket.close();
    }
  });

  await t.step("each keep working through a partition, and agree when it heals", async () => {
    await routing(false);
    await until("a misses c", async () => (await seenFrom(a)).c.stale);
    await until(
      "c misses both",
      async () => (await c.api.spannerStatus()).totals.stale_bolts === 2,
    );
    const { c: away } = await seenFrom(a);
    assert.deepEqual([away.envoy_count, typeof away.age_seconds], [2, "number"]);
    assert.match(away.last_error, /10\.13\.2\.13/);
    await Promise.all([exits(publish(a, "a"), 0, /c is stale/), exits(publish(c, "c"), 0)]);
    for (const host of hosts) await a.untilFile(host, "motd", host[0] === "c" ? "c" : "a");

    await routing(true);
    await untilAllHeard(a, b, c);
    await untilInStep(a, b, c);
    const { head, conflicts } = await b.api.stacksStatus();
    assert.deepEqual([head, ...conflicts].map(({ bolt_id }) => bolt_id).sort(), ["a", "c"]);
    await untilAllSay(head.bolt_id);
  });

  await t.step("drain a bolt, and remove it", async () => {
    await a.envoy("c-2").stop();
    const { id } = await c.api.setTags({ id: "c-1", tags: ["far"] });
    await exits(a.server.cli(["spanner", "bolt", "drain", "c", "--to", "b", "--yes"]), 0, /2 of 2/);
    const arrived = await b.untilConnected("c-1");
    assert.deepEqual([arrived.id, arrived.tags], [id, ["far"]]);
    for (const host of ["c-1", "c-2"]) assert.deepEqual(await ownersOf(host, bolts), ["b"]);
    await exits(a.server.cli(["spanner", "bolt", "remove", "c", "--yes"]), 0);
    await untilAllHeard(a, b);
    assert.equal((await c.api.health()).bolt_id, "");
    await c.server.stop();

    a.envoy("c-2").start();
    await exits(publish(a, "two"), 0, /served by 2 of 2 bolts/);
    await untilAllSay("two");
  });

  await t.step("open no port for multicast when that is off", async () => {
    const port = `:${GOSSIP.multicast_port.toString(16).toUpperCase()} `;
    const listens = ({ server }) =>
      readFileSync(`/proc/${server.process.pid}/net/udp`, "utf8").includes(port);
    await b.server.restartWith(settingsOf("b", b.server, false));
    await until("b has asked a", async () => (await seenFrom(b)).a.latency_ms !== null);
    assert.deepEqual([listens(a), listens(b)], [true, false]);
  });
});
