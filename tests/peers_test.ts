import { readdirSync } from "node:fs";
import { LocalServer } from "../scripts/fleet/server.ts";
import { createClient } from "../src/client/client.ts";
import { peersApi } from "../src/contract/peers.ts";
import { bundleIn } from "../src/envoy/state/credentials.ts";
import { createLog } from "../src/lib/log.ts";
import { untilAborted } from "../src/lib/shutdown.ts";
import { generateSigningKey, Signer } from "../src/lib/signing.ts";
import { Channel } from "../src/server/features/peers/channel.ts";
import { contactsFor, Peerage } from "../src/server/features/peers/peerage.ts";
import { compareClaims, PeerState } from "../src/server/features/peers/state.ts";
import {
  assert,
  auditTypes,
  exits,
  motd,
  Scratch,
  signedIn,
  startFleet,
  until,
} from "./support/mod.ts";
import { identityOf } from "./support/raw_envoy.ts";
import { storeValuables } from "./support/valuables.ts";

Deno.test("of two primaries the higher version stays, and then the later promotion", () => {
  const claim = (config_version, promoted_at, key) => ({ config_version, promoted_at, key });
  assert.ok(compareClaims(claim(3, 0, "a"), claim(2, 9, "b")) > 0);
  assert.ok(compareClaims(claim(2, 9, "a"), claim(2, 0, "b")) > 0);
  assert.ok(compareClaims(claim(2, 0, "a"), claim(2, 0, "b")) < 0);
});

Deno.test("a promotion does not wait for a pull from a primary that has gone silent", async () => {
  using scratch = new Scratch();
  const servers = [{ addr: "a:8443", pubkey: "a" }];
  const state = new PeerState(scratch.root, { role: "peer", servers }, 0);
  state.change({ copy: { source: "a", revision: "1", auditHead: 1 } });
  let silent = false;
  const channel = {
    greet: () => silent ? assert.fail("no answer") : { role: "primary", addresses: {} },
    to: () => async (_route, { signal }) => {
      silent = true;
      await untilAborted(signal);
      signal.throwIfAborted();
    },
  };
  const peerage = new Peerage({
    root: scratch.root,
    db: { path: scratch.path("db") },
    state,
    contacts: contactsFor(servers),
    channel,
    clock: Date.now,
    log: createLog({ level: "error" }),
  });
  const { signal } = new AbortController();
  const pulled = peerage.meet(signal);
  await until("the pull has begun", () => silent);
  await Promise.all([peerage.promote({ name: "ann", source: "" }, signal), pulled]);
  assert.equal(peerage.role, "primary");
});

Deno.test("a standby", async (t) => {
  await using fleet = await startFleet({ envoys: ["web-1"], tree: motd("a") });
  const { server: a, scratch } = fleet;
  await using b = new LocalServer(scratch.path("standby"), fleet.executables.muster);
  await assert.rejects(a.api.peerStatus(), { status: 404 });
  await assert.rejects(a.api.promotePeer(), { status: 404 });
  await b.init();
  const entryOf = async (server) => ({
    addr: `127.0.0.1:${server.apiPort}`,
    pubkey: (await exits(server.cli(["peer", "key"]), 0)).stdout.trim(),
    sync_interval: "300ms",
  });
  const [toA, toB] = await Promise.all([a, b].map(entryOf));
  // The CA changes under a standby at its first pull.
  const statusOf = (server) => server.api.peerStatus().catch(() => ({}));
  const synced = (server) => {
    const since = new Date().toISOString();
    return until("it has synced", async () => (await statusOf(server)).last_sync_at > since);
  };
  const publish = (server, text, more) =>
    server.api.publishTree({
      upload: fleet.packTree(motd(text)),
      ...more,
    });
  const assertValuables = await storeValuables(a);
  const { token } = await signedIn(a, "ann", "admin");

  await t.step("gets nothing until the primary has pinned its key", async () => {
    b.configure({ peers: { role: "peer", servers: [toA] } });
    await b.start();
    await until(
      "it is refused",
      async () => /does not accept/.test((await b.api.peerStatus()).peers[0].problem),
    );
    await assert.rejects(b.api.promotePeer(), /never synced/);
    a.configure({ peers: { servers: [toB] } });
    await a.killAndRestart();
    await synced(b);

    const signer = new Signer(generateSigningKey());
    const ask = new Channel({ signer, clock: Date.now })
      .to(toA, { ca: a.read("tls/ca"), addresses: { api: a.url } });
    await assert.rejects(ask(peersApi.listPeerFiles, {}), { status: 401 });
  });

  await t.step("follows the primary, refuses writes, and is known to envoys", async () => {
    await a.api.setSecret({ path: "gone", value: "x" });
    await publish(a, "b");
    await synced(b);
    await a.api.deleteSecret({ path: "gone" });
    await synced(b);
    const api = createClient({ ...b.connection, token });
    const { role, primary_address, config_version, files_synced } = await api.peerStatus();
    assert.deepEqual([role, primary_address, config_version], ["peer", toA.addr, 3]);
    assert.ok(files_synced >= 8);
    assert.equal(b.read("live/configcrates/app.yaml"), a.read("live/configcrates/app.yaml"));
    assert.deepEqual(readdirSync(b.path("secrets")).sort(), readdirSync(a.path("secrets")).sort());
    await assert.rejects(api.createEnrollToken(), /is a standby/);
    await assert.rejects(api.getSecret({ path: "db/password" }), /is a standby/);
    await until(
      "the envoy knows both",
      () => bundleIn(identityOf(fleet.envoy("web-1"))).servers.length === 2,
    );
  });

  await t.step("takes over from a primary that is killed, and halts its rollout", async () => {
    await fleet.untilFile("web-1", "motd", "b");
    await fleet.untilCurrent();
    fleet.envoy("web-1").process.signal("SIGSTOP");
    await publish(a, "staged", { canary: "1", timeout: "1h" });
    await synced(b);
    await b.stop();
    await a.api.setSecret({ path: "only/here", value: "x" });
    await a.stop("SIGKILL");
    fleet.envoy("web-1").process.signal("SIGCONT");
    await b.start();
    await exits(b.cli(["peer", "promote", "--yes"]), 0, /is the primary/);
    await until(
      "the envoy has moved",
      async () => (await b.api.getEnvoy({ id: "web-1" })).connected,
    );
    await fleet.untilFile("web-1", "motd", "staged");
    const { state, reason } = await b.api.getRollout();
    assert.ok(state === "staging" && /halted/.test(reason), `${state} ${reason}`);
    await b.api.promoteRollout();
    await publish(b, "c");
    await fleet.untilFile("web-1", "motd", "c");
    await assertValuables(b);
    assert.ok((await auditTypes(b)).includes("peer.promote"));
  });

  await t.step("is still the primary when it is restored", async () => {
    const [{ path }, folder] = [await b.api.createSnapshot(), scratch.path("restored")];
    await exits(b.cli(["backup", "restore", path, folder]), 0);
    assert.equal(new PeerState(folder, { role: "peer", servers: [toA] }, 0).now.role, "primary");
  });

  await t.step(
    "stays the primary when the old one returns, which sets its own data aside",
    async () => {
      await a.start();
      await synced(a);
      const { role, set_aside, config_version } = await a.api.peerStatus();
      assert.deepEqual([role, config_version], ["peer", (await b.api.configStatus()).version]);
      await exits(a.cli(["backup", "restore", set_aside, scratch.path("aside")]), 0);
      await exits(a.cli(["secrets", "list"], { cwd: scratch.path("aside") }), 0, /only\/here/);
      assert.ok(!(await a.api.listSecrets()).secrets.some(({ path }) => path === "only/here"));
    },
  );

  await t.step("hands back with both running", async () => {
    await a.api.promotePeer();
    await until("the other steps down", async () => (await statusOf(b)).role === "peer");
    await publish(a, "d");
    await fleet.untilFile("web-1", "motd", "d");
    await assertValuables(a);
  });
});
