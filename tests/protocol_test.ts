import { DatabaseSync } from "node:sqlite";
import { toStored } from "../src/contract/signed_document.ts";
import { buildReport } from "../src/envoy/converge/report.ts";
import { sha256 } from "../src/lib/digest.ts";
import { generateSigningKey } from "../src/lib/signing.ts";
import { importKeyPair } from "../src/lib/web_keys.ts";
import {
  Authority,
  createAuthority,
  generateTlsKey,
} from "../src/server/platform/pki/authority.ts";
import {
  assert,
  auditTypes,
  defaultExecutables,
  exits,
  finding,
  motd,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";
import { Dice } from "./support/odd_values.ts";
import { identityOf, RawEnvoy } from "./support/raw_envoy.ts";

Deno.test("the agent protocol", async ({ step }) => {
  const tuning = { signature_window: "1m", last_seen_flush: "1h" };
  await using fleet = await startFleet({ settings: { tuning } });
  const resumes = async () =>
    (await auditTypes(fleet.server)).filter((type) => type === "envoy.resume").length;

  await step("a stream is refused for a forged, replayed or mistimed message", async (test) => {
    const identity = identityOf(await fleet.enroll("a"));
    const refused = (name, misbehave, message) =>
      test.step(name, async () => {
        using raw = new RawEnvoy(fleet.server, identity);
        await misbehave(raw);
        assert.match((await raw.refusal()).message, message);
      });

    let earlierHello;
    await refused("signed by another key", async (raw) => {
      earlierHello = await raw.greet();
      raw.send("checkIn", {}, { key: generateSigningKey() });
    }, /wrong signature/);
    await refused("replayed on its stream", async (raw) => {
      await raw.greet();
      raw.stream.write(raw.send("checkIn", {}));
    }, /replayed/);
    await refused("replayed on another stream", async (raw) => {
      await raw.challenged();
      raw.stream.write(earlierHello);
    }, /wrong signature/);
    await refused("speaking for another envoy", async (raw) => {
      await raw.challenged();
      raw.send("hello", { envoyId: crypto.randomUUID() });
    }, /names another envoy/);
    await refused("from a wrong clock", async (raw) => {
      await raw.challenged();
      raw.send("hello", { envoyId: identity.envoyId }, { sentAt: Date.now() + 150_500 });
    }, /the clock of a is 2m\d+s ahead of the server's/);
    assert.match((await fleet.api.getEnvoy({ id: "a" })).problems[0], /clock of a is 2m/);
    const clocks = await finding(fleet, "clocks");
    assert.match(clocks.message, /wrong on a \(2m\d+s ahead, and refused\)/);
  });

  await step("a foreign or unpinned certificate is refused", async () => {
    const envoy = await fleet.enroll("unpinned");
    const identity = identityOf(envoy);
    const onceWith = ({ key, certificate }) => {
      Deno.writeTextFileSync(
        envoy.path("identity.json"),
        JSON.stringify({ ...identity, key, certificate }),
      );
      return envoy.cli(["once"]);
    };
    const key = generateSigningKey();
    const certifiedBy = async (ca, caKey) => ({
      key,
      certificate: await new Authority(ca, caKey).issueForEnvoy(
        { id: identity.envoyId, publicKey: (await importKeyPair(key, "Ed25519")).publicKey },
        { now: Date.now(), validityMs: 60_000 },
      ),
    });
    const foreignKey = generateTlsKey();
    const foreign = await certifiedBy(await createAuthority(foreignKey, Date.now()), foreignKey);
    await exits(onceWith(foreign), 1, /certificate/i);
    const ours = await certifiedBy(fleet.server.read("tls/ca"), fleet.server.read("tls/ca.key"));
    await exits(onceWith(ours), 1, /not pinned to any envoy/);
    assert.equal((await fleet.api.getEnvoy({ id: "unpinned" })).lastSeen, null);
  });

  await step(
    "a check-in writes nothing, and a result that comes twice is stored once",
    async () => {
      const identity = identityOf(await fleet.enroll("repeater"));
      const pause = (id) => ({ id, kind: "pause", json: JSON.stringify({ at: 1, pause: null }) });
      for (
        const results of [[pause("1"), { id: "bad", kind: "run", json: "{" }], [
          pause("1"),
          pause("2"),
        ]]
      ) {
        if (results[1].id === "2") await fleet.server.killAndRestart();
        using raw = new RawEnvoy(fleet.server, identity);
        await raw.greet();
        raw.send("results", { results });
        await raw.next("resultsCommitted");

        using db = new DatabaseSync(fleet.server.path("muster.db"), { readOnly: true });
        const dataVersion = () => db.prepare("PRAGMA data_version").get().data_version;
        const before = dataVersion();
        for (let n = 0; n < 5; n++) {
          raw.send("checkIn", {});
          await raw.next("checkInAck");
        }
        assert.equal(dataVersion(), before);
      }
      assert.equal(await resumes(), 2);
    },
  );

  await step("a result of a kind that the server does not know is held until it does", async () => {
    const [envoy, before] = [await fleet.enroll("ahead"), await resumes()];
    {
      using raw = new RawEnvoy(fleet.server, identityOf(envoy));
      await raw.greet();
      raw.send("results", { results: [{ id: "1", kind: "novel", json: '{"at":1,"pause":null}' }] });
      await raw.next("resultsCommitted");
    }
    await fleet.server.stop();
    {
      // In place of an upgrade that teaches the server this kind, it becomes one that it knows.
      using db = new DatabaseSync(fleet.server.path("muster.db"));
      db.exec("UPDATE held_results SET kind = 'pause' WHERE kind = 'novel'");
    }
    await fleet.server.start();
    for (const _ of [1, 2]) await exits(envoy.cli(["once"]), 0);
    assert.equal(await resumes(), before + 1);
  });

  await step("a host's odd reports harm neither the server nor those who read them", async () => {
    const [identity, dice] = [identityOf(await fleet.enroll("odd")), new Dice(1)];
    const resource = { configcrate: "c", name: "a", type: "exec", action: "failed", error: "e" };
    const pause = { until: 4e12, reason: "a", by: "root" };
    const about = { trigger: "interval", policyHash: "", startedAt: 0, finishedAt: 0 };
    const results = () => ({
      run: buildReport([{ ...resource, changed: false, duration_ms: 0 }], about),
      pause: { at: 1, pause },
    });
    const notices = {
      condition: { pause, policyProblem: "a" },
      traits: { hash: "a", changed: { os: { id: "a" }, hardware: { cpu_count: 1 } }, removed: [] },
    };
    const spoiled = ([kind, usual]) => ({ kind, json: JSON.stringify(dice.spoil(usual)) });
    for (let round = 0; round < 20; round++) {
      using raw = new RawEnvoy(fleet.server, identity);
      await raw.greet();
      const batch = [1, 2, 3].flatMap(() => Object.entries(results()).map(spoiled));
      raw.send("results", { results: batch.map((own) => ({ ...own, id: crypto.randomUUID() })) });
      await raw.next("resultsCommitted");
      for (const notice of Object.entries(notices)) raw.send("notice", spoiled(notice));
      raw.send("checkIn", {});
      await raw.next("checkInAck").catch(({ status }) => assert.equal(status, 400));
      const { api } = fleet;
      await Promise.all([
        ...[api.getEnvoy, api.listRuns, api.getEnvoyCompliance].map((read) => read({ id: "odd" })),
        ...[api.listEnvoys, api.getInventory, api.listAudit, api.fleetRisk].map((read) => read()),
      ]);
    }
    assert.ok((await fleet.runs("odd")).length > 0, "some were sound enough to be stored");
    assert.doesNotMatch(fleet.server.process.stderr, /(Type|Range|Reference)Error/);
  });

  await step("a file goes only to envoys whose policy names it", async () => {
    const tree = treeOf([{ name: "key", type: "file", path: "$HOST/key", source: "key" }], {
      "hosts/all.yaml": "envoys: [{ match: named, configcrates: [app] }, { match: '*' }]",
      "files/key": "private",
    });
    await fleet.publish(tree);
    const fetch = async (hostname) => {
      using raw = new RawEnvoy(fleet.server, identityOf(await fleet.enroll(hostname)));
      return new TextDecoder().decode(
        (await Array.fromAsync(raw.channel.fetchContent(sha256("private"))))[0],
      );
    };
    assert.equal(await fetch("named"), "private");
    await assert.rejects(fetch("unnamed"), /names no such file/);
  });

  await step("an envoy enforces no cached policy that was altered or is another's", async () => {
    await fleet.publish(motd("true"));
    const [own, other] = [await fleet.enroll("own"), await fleet.enroll("other")];
    using raw = new RawEnvoy(fleet.server, identityOf(own));
    await raw.greet();
    raw.send("checkIn", {});
    await raw.next("checkInAck");
    const genuine = toStored(raw.received.find((m) => m.value.kind === "policy").value);
    await fleet.server.stop();

    const onceWith = (envoy, policy) => {
      Deno.writeTextFileSync(envoy.path("policy.json"), JSON.stringify(policy));
      return envoy.cli(["once"]);
    };
    await exits(onceWith(own, { ...genuine, body: genuine.body.replace('"true"', '"evil"') }), 1);
    await exits(onceWith(other, genuine), 1);
    await exits(onceWith(other, { ...genuine, envoy_id: identityOf(other).envoyId }), 1);
    assert.deepEqual([fleet.read("own", "motd"), fleet.read("other", "motd")], [
      undefined,
      undefined,
    ]);
    await exits(onceWith(own, genuine), 0, /using the cached policy/);
    assert.equal(fleet.read("own", "motd"), "true");
  });
});

Deno.test("each end notices when the other goes silent, and the envoy redials", async () => {
  const settings = {
    checkin: { interval: "100ms" },
    tuning: { keepalive_time: "1s", keepalive_timeout: "1s" },
  };
  await using fleet = await startFleet({ envoys: ["a"], settings });
  const envoy = fleet.envoy("a").process;
  const connected = async () => (await fleet.api.getEnvoy({ id: "a" })).connected;

  fleet.server.process.signal("SIGSTOP");
  await until("the envoy gives up", () => envoy.stderr.includes("did not answer in 1s"));
  fleet.server.process.signal("SIGCONT");
  await fleet.publish(motd("again"));
  await fleet.untilFile("a", "motd", "again");

  envoy.signal("SIGSTOP");
  await until("the server gives up", async () => !await connected());
  envoy.signal("SIGCONT");
  await until("the envoy is back", connected);
  assert.deepEqual((await fleet.api.getEnvoy({ id: "a" })).problems, []);
});

Deno.test("neither end reads freed memory when the other says goodbye", async () => {
  // With these, glibc overwrites all that is freed, so such a read is a crash and not a chance.
  const strict = ["env", "MALLOC_PERTURB_=165", "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"];
  const { muster, envoy } = defaultExecutables();
  const executables = { muster: [...strict, ...muster], envoy: [...strict, ...envoy] };
  await using fleet = await startFleet({ executables, envoys: ["a"] });
  const identity = identityOf(await fleet.enroll("b"));
  for (let round = 0; round < 20; round++) {
    using raw = new RawEnvoy(fleet.server, identity);
    await raw.challenged();
  }
  assert.equal((await fleet.server.stop()).code, 0);
  await fleet.server.start();
  await fleet.untilConnected("a");
  assert.equal((await fleet.envoy("a").stop()).code, 0);
  assert.equal((await fleet.server.stop()).code, 0);
});
