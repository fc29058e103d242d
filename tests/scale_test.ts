import { attach } from "../scripts/bench/attach.ts";
import { metric } from "../scripts/bench/crowd.ts";
import { enrolMany, SimulatedFleet } from "../scripts/simulator/mod.ts";
import { buildReport } from "../src/envoy/converge/report.ts";
import { generateSigningKey } from "../src/lib/signing.ts";
import { importKeyPair } from "../src/lib/web_keys.ts";
import { Authority } from "../src/server/platform/pki/authority.ts";
import { assert, auditTypes, exits, lacks, motd, run, startFleet, until } from "./support/mod.ts";
import { RawEnvoy } from "./support/raw_envoy.ts";

async function identities(fleet, size) {
  const { token } = await fleet.api.createEnrollToken({ pattern: "sim-*", uses: size });
  return enrolMany({ ...fleet.server.connection, token }, { size });
}

/** An envoy whose first check-in has been answered. */
async function seated(fleet, identity) {
  const raw = new RawEnvoy(fleet.server, identity);
  await raw.greet();
  raw.send("checkIn", {});
  await raw.next("checkInAck");
  return raw;
}

function runs(amount, output = "") {
  return Array.from({ length: amount }, (_, at) => {
    const resource = { configcrate: "c", name: `${at}`, type: "exec", action: "updated", output };
    const about = { trigger: "interval", policyHash: "", startedAt: 0, finishedAt: 0 };
    const json = JSON.stringify(
      buildReport([{ ...resource, changed: true, duration_ms: 0 }], about),
    );
    return { id: crypto.randomUUID(), kind: "run", json };
  });
}

const reaches = (fleet, sample, least) =>
  until(`${sample} is ${least}`, async () => await metric(fleet, sample) >= least);

Deno.test("the simulator loads a server, whose metrics promtool accepts", {
  ignore: lacks("promtool"),
}, async () => {
  await using fleet = await startFleet({
    tree: motd("x"),
    settings: { checkin: { interval: "100ms" } },
  });
  const { token } = await fleet.api.createEnrollToken({ pattern: "sim-*", uses: 12 });
  const where = [
    "--server",
    fleet.server.url,
    "--ca",
    fleet.server.path("tls/ca"),
    "--token",
    token,
  ];
  const figures = await attach(undefined, [...where, "--envoys", "12", "--seconds", "1"]);
  assert.deepEqual([figures.connected, figures.streams_lost], [12, 0]);
  await reaches(fleet, 'svc_reportresults_total{status="ok"}', 12);
  await until("the streams are gone", async () => await metric(fleet, "svc_streams_active") === 0);

  const page = await (await fleet.api.metrics()).text();
  await exits(run(["promtool", "check", "metrics"], { stdin: page }), 0);
  const checkIns = await metric(fleet, 'svc_checkins_total{status="ok"}');
  assert.ok(checkIns >= 12);
  for (
    const line of [
      `svc_checkin_duration_seconds_count ${checkIns}`,
      'svc_envoys{status="converged"} 12',
      'svc_checkin_signature_mode{mode="all"} 1',
      'svc_checkins_total{status="stream_shed"} 0',
      "svc_grpc_checkin_in_flight 0",
      "svc_config_version 2",
      'svc_http_request_duration_seconds_count{route="POST /api/v1/bootstrap/register"} 12',
    ]
  ) assert.ok(page.includes(`\n${line}\n`), line);
  assert.ok(await metric(fleet, "svc_event_loop_delay_seconds_count") > 0);
});

Deno.test("streams past a cap are shed, and envoys back off until there is room", async () => {
  await using fleet = await startFleet({
    settings: { checkin: { max_connections: 2, max_concurrent: 1 } },
  });
  const [a, b, c] = await identities(fleet, 3);
  // Streams that say nothing, opened until two are in flight together.
  await until("one is shed", async () => {
    using one = new RawEnvoy(fleet.server, a);
    using other = new RawEnvoy(fleet.server, b);
    const refusals = await Promise.all([one, other].map((raw) => raw.challenged().catch((e) => e)));
    return refusals.some((own) => own?.status === 429 && /max_concurrent/.test(own.message));
  });
  assert.ok(await metric(fleet, 'svc_checkins_total{status="shed"}') >= 1);
  await until("they are gone", async () => await metric(fleet, "svc_streams_active") === 0);

  using _first = await seated(fleet, a);
  using second = await seated(fleet, b);
  await using late = new SimulatedFleet([c]);
  await late.start();
  await reaches(fleet, 'svc_checkins_total{status="stream_shed"}', 2);
  assert.deepEqual([late.connected, await metric(fleet, "svc_streams_active")], [0, 2]);
  assert.deepEqual((await fleet.api.getEnvoy({ id: c.hostname })).problems, []);
  second[Symbol.dispose]();
  await until("it gets in", () => late.connected === 1);
});

Deno.test("results past their cap are shed, and every one is stored in the end", async () => {
  await using fleet = await startFleet({ settings: { checkin: { report_max_concurrent: 1 } } });
  const [flooder, ...others] = await identities(fleet, 6);
  await using simulated = new SimulatedFleet(others);
  await simulated.start();
  const { id } = await fleet.api.dispatchTask({ target: "!sim-1,sim-*", command: "true" });
  await until("the task ends", async () => (await fleet.api.getTask({ id })).task.finishedAt);
  assert.ok((await fleet.api.getTask({ id })).targets.every(({ status }) => status === "complete"));

  using raw = await seated(fleet, flooder);
  const before = await metric(fleet, 'svc_reportresults_total{status="shed"}');
  // Stopped, so that it finds them all waiting at once.
  fleet.server.process.signal("SIGSTOP");
  for (let n = 0; n < 20; n++) raw.send("results", { results: runs(1) });
  await until("they have left", () => raw.stream.writableLength === 0);
  fleet.server.process.signal("SIGCONT");
  assert.match((await raw.refusal()).message, /report_max_concurrent/);
  assert.ok(await metric(fleet, 'svc_reportresults_total{status="shed"}') > before);
});

Deno.test("past a rate limit an envoy is told to wait, and one that does not is cut off", async () => {
  const rate_limit = { enabled: true, window: "1h", checkin_per_envoy: 3, checkin_global: 7 };
  await using fleet = await startFleet({ settings: { rate_limit, checkin: { interval: "20ms" } } });
  const [a, b, c, d] = await identities(fleet, 4);
  await using polite = new SimulatedFleet([a]);
  await polite.start();
  await reaches(fleet, 'svc_checkins_total{status="shed"}', 1);
  const { id } = await fleet.api.dispatchTask({ target: a.hostname, command: "true" });
  await until(
    "it still takes tasks",
    async () => (await fleet.api.getTask({ id })).task.finishedAt,
  );
  assert.deepEqual([await metric(fleet, 'svc_checkins_total{status="ok"}'), polite.losses], [3, 0]);

  using rude = await seated(fleet, b);
  for (let n = 0; n < 20; n++) rude.send("checkIn", {});
  assert.equal((await rude.refusal()).status, 429);
  const waits = rude.received.filter((m) => m.case === "checkInAck").map(({ value }) =>
    value.retryAfterMs
  );
  assert.deepEqual(waits.slice(0, 3).map((ms) => ms > 3_000_000), [false, false, true]);
  using _seventh = await seated(fleet, c);
  using eighth = new RawEnvoy(fleet.server, d);
  assert.match((await eighth.refusal()).message, /rate_limit/);
});

Deno.test("handshake-only spares later check-ins and nothing else, and says so", async () => {
  const settings = { checkin: { stream_signature: "handshake-only" }, tuning: { gogc: 50 } };
  await using fleet = await startFleet({ settings });
  const [a, b] = await identities(fleet, 2);
  const forged = { key: generateSigningKey() };
  using held = await seated(fleet, a);
  held.send("checkIn", {}, forged);
  await held.next("checkInAck");
  held.send("results", { results: runs(1) }, forged);
  assert.match((await held.refusal()).message, /wrong signature/);
  using fresh = new RawEnvoy(fleet.server, b);
  await fresh.greet();
  fresh.send("checkIn", {}, forged);
  assert.match((await fresh.refusal()).message, /wrong signature/);

  assert.equal(await metric(fleet, 'svc_sig_verify_failed_total{reason="bad_signature"}'), 2);
  assert.equal(await metric(fleet, 'svc_checkin_signature_mode{mode="handshake-only"}'), 1);
  assert.ok((await auditTypes(fleet.server)).includes("security.stream_signature_relaxed"));
  assert.match(fleet.server.process.stderr, /handshake-only.*\n.*tuning.gogc has no effect/);
});

Deno.test("an envoy's signature under another certificate is counted as a proxy's", async () => {
  await using fleet = await startFleet();
  const [victim, other] = await identities(fleet, 2);
  const key = generateSigningKey();
  const certificate = await new Authority(
    fleet.server.read("tls/ca"),
    fleet.server.read("tls/ca.key"),
  )
    .issueForEnvoy(
      { id: "proxy", publicKey: (await importKeyPair(key, "Ed25519")).publicKey },
      { now: Date.now(), validityMs: 600_000 },
    );
  const proxy = { ...victim, key, certificate };
  for (
    const [holder, signer, refusal] of [[proxy, victim, /not its own/], [
      other,
      victim,
      /not its own/,
    ], [proxy, proxy, /not pinned/]]
  ) {
    using raw = new RawEnvoy(fleet.server, holder);
    await raw.challenged();
    raw.send("hello", { envoyId: victim.envoyId }, { key: signer.key });
    assert.match((await raw.refusal()).message, refusal);
  }
  assert.equal(await metric(fleet, "svc_checkin_proxy_detected_total"), 2);
  assert.equal(await metric(fleet, 'svc_sig_verify_failed_total{reason="cert_pin_mismatch"}'), 3);
  const { lastSeen, problems } = await fleet.api.getEnvoy({ id: victim.hostname });
  assert.deepEqual([lastSeen, /not its own/.test(problems[0])], [null, true]);
});

Deno.test("the memory store keeps each envoy's last runs, and none in the database", async () => {
  await using fleet = await startFleet({
    settings: { tuning: { run_store: "memory", run_store_capacity: 3 } },
  });
  using raw = await seated(fleet, (await identities(fleet, 1))[0]);
  raw.send("results", { results: runs(5) });
  await raw.next("resultsCommitted");
  assert.deepEqual((await fleet.runs("sim-1")).map(({ resources }) => resources[0].name), [
    "4",
    "3",
    "2",
  ]);
  assert.deepEqual((await fleet.api.recentRuns({ limit: 1 })).runs[0].changed, ["c/4"]);
  await fleet.server.restartWith({});
  assert.deepEqual(
    [await fleet.runs("sim-1"), (await fleet.api.getEnvoy({ id: "sim-1" })).status],
    [[], "converged"],
  );
});

Deno.test("under retention the database stops growing", async () => {
  await using fleet = await startFleet({ settings: { database: { retention: "1s" } } });
  using raw = await seated(fleet, (await identities(fleet, 1))[0]);
  const sizes = [];
  for (let round = 0; round < 3; round++) {
    raw.send("results", { results: runs(1200, "x".repeat(2000)) });
    await raw.next("resultsCommitted");
    await until("they are pruned", async () => (await fleet.runs("sim-1")).length === 1);
    sizes.push(await metric(fleet, "svc_database_size_bytes"));
  }
  assert.ok(sizes[0] > 2_400_000 && sizes[2] < sizes[0] * 1.05, String(sizes));
});
