import { existsSync, readdirSync } from "node:fs";
import { once } from "node:events";
import { connect } from "node:tls";
import { metric } from "../scripts/bench/crowd.ts";
import { PEER_NAME } from "../src/contract/swarm.ts";
import { forPeers } from "../src/envoy/swarm/verbs.ts";
import { parseAddress } from "../src/lib/address.ts";
import { Line } from "../src/swarm/rpc.ts";
import { assert, auditTypes, exits, isRoot, request, startFleet, until } from "./support/mod.ts";
import { digestAt, MIB, randomFile, untilListening } from "./support/swarm.ts";

const SETTINGS = {
  swarm: { enabled: ["-db-*", "*"], filecast: { enabled: true }, quota: "64MiB" },
};

Deno.test("filecast", async (t) => {
  await using fleet = await startFleet({ envoys: ["a", "b", "c", "db-1"], settings: SETTINGS });
  const { server } = fleet;
  await untilListening(fleet, 3);
  const dest = fleet.hostPath("{{ hostname }}", "payload");
  const cli = (...args) => server.cli(["swarm", "filecast", ...args]);
  const states = async (sha256) =>
    (await fleet.api.payloadStatus({ sha256 })).envoys.map(({ hostname, state }) =>
      `${hostname} ${state}`
    ).join();
  const blobsOf = (name) =>
    readdirSync(fleet.envoy(name).path("swarm/blobs")).filter((own) => !own.includes("."));
  const sent = () => metric(fleet, "svc_swarm_origin_bytes_total");
  const first = randomFile(fleet, "first.bin", 12 * MIB + 5);

  await t.step("only the hosts within the gates run a node, and it is not root", () => {
    assert.equal(fleet.envoy("db-1").swarmPid(), undefined);
    assert.equal(existsSync(fleet.envoy("db-1").path("swarm")), false);
    const status = Deno.readTextFileSync(`/proc/${fleet.envoy("a").swarmPid()}/status`);
    if (isRoot) {
      assert.match(status, /Uid:(\s+[1-9]\d*){4}\nGid:(\s+[1-9]\d*){4}\n[^]*Groups:\s*\n/);
    }
  });

  await t.step("a file reaches its target, mostly from peers", async () => {
    await exits(cli("match", "*"), 0, /db-1 \(filecast is off there\)[^]*3 hosts would/);
    await exits(
      cli("distribute", first.path, "--target", "*", "--dest", dest, "--mode", "750"),
      0,
      /on 3 of 3 hosts/,
    );
    for (const name of "abc") assert.equal(digestAt(fleet.hostPath(name, "payload")), first.sha256);
    assert.equal(Deno.statSync(fleet.hostPath("a", "payload")).mode & 0o777, 0o750);
    assert.ok(await sent() < 3 * first.bytes.length);
    assert.equal((await fleet.api.listPayloads()).payloads[0].sha256, first.sha256.slice(0, 12));
    await exits(cli("status", first.sha256.slice(0, 8)), 0, /c +complete +100%/);
  });

  await t.step("bad requests are refused, and keep nothing", async () => {
    const send = (more) => fleet.api.distributePayload({ target: "a", upload: ["x"], ...more });
    await assert.rejects(send({ dest: "etc/x" }), /"dest" must be the absolute path/);
    await assert.rejects(send({ dest: "/a/{{ vars.x }}" }), /and no more/);
    await assert.rejects(send({ target: "nobody" }), /matches no envoy/);
    await assert.rejects(send({ size: 2 }), /"size" is 2/);
    await assert.rejects(send({ size: 65 * MIB }), { status: 413 });
    await assert.rejects(send({ target: "db-1" }), { status: 403 });
    assert.equal(readdirSync(server.path("swarm/payloads")).length, 2);
  });

  await t.step(
    "a host that enrols later gets it from peers alone, though one is corrupt and one dies",
    async () => {
      const [id] = blobsOf("a");
      Deno.writeFileSync(
        fleet.envoy("a").path(`swarm/blobs/${id}`),
        new Uint8Array(first.bytes.length),
      );
      await server.stop();
      for (const name of [id, `${id}.list`]) Deno.removeSync(server.path(`swarm/payloads/${name}`));
      await server.start();
      const frozen = fleet.envoy("b").swarmPid();
      Deno.kill(frozen, "SIGSTOP");
      try {
        (await fleet.enroll("d")).start();
        await until("d has it", async () => (await states(first.sha256)).includes("d complete"));
      } finally {
        Deno.kill(frozen, "SIGKILL");
      }
      assert.equal(digestAt(fleet.hostPath("d", "payload")), first.sha256);
      assert.equal(await sent(), 0);
      await until(
        "b's node is back",
        () => ![frozen, undefined].includes(fleet.envoy("b").swarmPid()),
      );
      await untilListening(fleet, 4);
    },
  );

  await t.step(
    "a failure and an absent host show as broken, and the absent one catches up",
    async () => {
      const second = randomFile(fleet, "empty", 0);
      await fleet.envoy("c").stop();
      await fleet.untilConnected("c", false);
      fleet.scratch.write({ "hosts/b/second/in-the-way": "" });
      const to = fleet.hostPath("{{hostname}}", "second");
      await exits(
        cli("distribute", second.path, "--target", "a,b,c", "--dest", to),
        1,
        /b +failed[^]*c +pending.*not connected/,
      );
      const [{ reasons }] = (await fleet.api.brokenPayloads()).payloads;
      assert.deepEqual(reasons, ["it has failed on b", "it waits for these to connect: c"]);
      fleet.envoy("c").start();
      await fleet.untilFile("c", "second", "");
    },
  );

  await t.step("a peer is heard only under a pinned key, and no longer once revoked", async () => {
    const kept = (name) => JSON.parse(Deno.readTextFileSync(fleet.envoy("d").path(name)));
    const { tls } = kept("swarm-orders.json");
    const { address } = (await fleet.api.swarmStatus()).envoys[0];
    const [id] = blobsOf("d");
    const ask = async (own) => {
      const socket = connect({
        ...parseAddress(address),
        servername: PEER_NAME,
        ca: tls.ca,
        ...own,
      });
      await once(socket.on("error", () => {}), "secureConnect");
      using line = new Line(socket, "a");
      return await line.call(forPeers.map, { id });
    };
    const asD = { key: kept("swarm-key.json"), cert: tls.certificate };
    assert.equal((await ask(asD)).bytes.length, 2);
    const { key, certificate: cert } = kept("identity.json");
    for (const own of [{}, { key, cert }]) await assert.rejects(ask(own));
    const { ticket: token } = kept("swarm-orders.json");
    const peers = async () =>
      (await request(server, "GET", "/api/v1/swarm/node/peers", { token })).status;
    assert.equal(await peers(), 200);
    await fleet.api.revokeEnvoy({ id: "d" });
    assert.equal(await peers(), 401);
    await until("a refuses d", () => ask(asD).then(() => false, () => true));
  });

  await t.step(
    "with the gate shut nothing listens or is sent, and revoking still works",
    async () => {
      fleet.scratch.write({ "hosts/b/payload": "edited" });
      await server.restartWith({ swarm: { enabled: false } });
      await exits(cli("distribute", first.path, "--target", "*"), 1, /filecast is off/);
      await until("no node runs", () => [..."abc"].every((name) => !fleet.envoy(name).swarmPid()));
      await exits(cli("revoke", first.sha256.slice(0, 12), "--yes"), 0);
      await until(
        "all have evicted it",
        async () => await states(first.sha256) === "a evicted,b evicted,c evicted",
      );
      assert.deepEqual(
        [..."abc"].map((name) => fleet.read(name, "payload")),
        [undefined, "edited", undefined],
      );
      assert.equal(blobsOf("a").length, 1);
      assert.equal((await fleet.api.listPayloads({ revoked: true })).payloads.length, 2);
      await exits(cli("purge", "--older-than", "1h"), 0, /Purged 0/);
      await exits(cli("purge"), 0, /Purged 1 payload/);
      await assert.rejects(states(first.sha256), { status: 404 });
      assert.deepEqual(
        (await auditTypes(server)).filter((own) => own.startsWith("swarm.")).map((own) =>
          own.split(".")[2]
        ),
        ["distribute", "denied", "distribute", "denied", "revoke", "purge"],
      );
      const { events: [denial] } = await fleet.api.listAudit({ type: "swarm.filecast.denied" });
      assert.match(
        denial.summary,
        /filecast is (off|turned off|not enabled)|swarm\.filecast\.enabled/,
      );
    },
  );
});

Deno.test("a transfer goes on between peers while the server is down, and after its node is killed", async () => {
  const settings = { swarm: { ...SETTINGS.swarm, bandwidth_limit: "2MiB" } };
  await using fleet = await startFleet({ envoys: ["a", "b"], settings });
  await untilListening(fleet, 2);
  const { bytes, sha256 } = randomFile(fleet, "slow", 8 * MIB);
  const dest = fleet.hostPath("{{ hostname }}", "slow");
  const has = async (at) => (await fleet.api.payloadStatus({ sha256 })).envoys[at];
  await fleet.api.distributePayload({ target: "a", dest, upload: [bytes] });
  await until("a has it", async () => (await has(0)).state === "complete");
  await fleet.api.distributePayload({ target: "b", dest, upload: [bytes] });
  await until("b has some", async () => (await has(1)).bytes > 0);
  await fleet.server.stop("SIGKILL");
  await fleet.envoy("b").killAndRestart();
  await until("b has it", () => digestAt(fleet.hostPath("b", "slow")) === sha256);
});
