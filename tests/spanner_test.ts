import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { api } from "../src/contract/api.ts";
import { parseSettings } from "../src/server/platform/settings/load.ts";
import {
  assert,
  auditTypes,
  exits,
  finding,
  request,
  signedIn,
  startFleet,
  until,
} from "./support/mod.ts";
import { crawl } from "./support/pages.ts";
import { admit, boltSettings, startBolts, untilAllHeard } from "./support/spanner.ts";

Deno.test("settings that a spanner cannot work with are refused", () => {
  for (
    const [text, message] of [
      ["spanner: { mode: founder }", /"spanner.mode" may no longer be founder. Every bolt has/],
      ["spanner: { mode: joiner }", /may no longer be joiner/],
      ["spanner: { hub_addr: a:1 }", /"spanner.hub_addr" is retired/],
      ["spanner: { spokes: [] }", /"spanner.spokes" is retired/],
      ["spanner: { mode: spanner, patterns: a-* }", /"spanner.spanner_id" is required/],
      ["spanner: { mode: spanner, spanner_id: s }", /"spanner.patterns" is required/],
      ["spanner: { spanner_id: .s }", /"spanner.spanner_id" must be 1 to 64/],
      ["spanner: { patern: a }", /Did you mean "patterns"/],
      ["spanner: { transport: { multicast_group: 10.0.0.1 } }", /must be an IPv4 multicast/],
      ["license: { mode: aggregate }", /"license.mode" .*aggregate only in a spanner/],
    ]
  ) {
    const bytes = Buffer.from(`database: { dsn: x }\n${text}`);
    assert.throws(() => parseSettings("server.yaml", bytes), message);
  }
});

Deno.test("a spanner's roster and reads", async (t) => {
  await using bolts = await startBolts({
    a: { license: { mode: "aggregate" } },
    b: { spanner: { fallback_admin: "fanout", snapshot: { tier2_interval: "1h" } } },
    c: { spanner: { patterns: ["c-*", "*-1"] } },
  });
  const { a, b, c } = bolts;

  await t.step("is founded once", async () => {
    assert.equal((await a.api.health()).bolt_id, "");
    assert.equal((await finding(a, "spanner")).status, "warn");
    await assert.rejects(a.api.inviteBolt({}), /neither founded nor joined/);
    await exits(a.server.cli(["spanner", "init"]), 0, /Founded acme, as the bolt a/);
    await assert.rejects(a.api.initSpanner(), { status: 409 });
    assert.equal((await a.api.health()).bolt_id, "a");
  });

  await t.step(
    "refuses an invite that has expired, was altered, or is shown to another",
    async () => {
      const from_addr = a.server.url;
      const brief = await a.api.inviteBolt({ ttl_seconds: 1 });
      await until("it has expired", () => Date.now() > Date.parse(brief.expires_at));
      const terms = JSON.parse(Buffer.from(brief.bundle.slice(5), "base64url"));
      const extended = JSON.stringify({ ...terms, expires_at: "2999-01-01T00:00:00.000Z" });
      const altered = `minv_${Buffer.from(extended).toString("base64url")}`;
      const claim = { joiner_pubkey: "1".repeat(64), hostname: "x", pattern_claims: ["x-*"] };
      await assert.rejects(b.api.joinSpanner({ from_addr, bundle: brief.bundle }), /expired at/);
      await assert.rejects(b.api.joinSpanner({ from_addr, bundle: altered }), /altered/);
      await assert.rejects(a.api.admitBolt({ ...claim, bundle: altered }), { status: 403 });
      const { bundle } = await a.api.inviteBolt({});
      await assert.rejects(b.api.joinSpanner({ from_addr: c.server.url, bundle }), /fingerprint/);
      assert.equal((await a.api.spannerRoster()).roster.length, 1);
    },
  );

  await t.step("refuses overlapping patterns, which spends no invite", async () => {
    const file = a.scratch.path("invite");
    await exits(a.server.cli(["spanner", "bolt", "invite", "--out", file]), 0);
    assert.equal(statSync(file).mode & 0o777, 0o600);
    const join = ({ server }) =>
      server.cli(["spanner", "bolt", "join", "--from", a.server.url, "--code", file]);
    await exits(join(c), 1, /"\*-1" of c overlaps "a-\*" of a, as in the hostname a-1/);
    await c.server.restartWith(boltSettings("c"));

    const race = await Promise.all([join(b), join(c)]);
    assert.deepEqual(race.map(({ code }) => code).sort(), [0, 1]);
    assert.match(race.find(({ code }) => code === 1).stderr, /the invite was used/);
    const [winner, loser] = race[0].code === 0 ? [b, c] : [c, b];
    await exits(join(loser), 1, /the invite was used/);
    await admit(winner, loser);
    await untilAllHeard(a, b, c);
    for (const { api } of [a, b, c]) {
      const { roster, consumed_tokens } = await api.rosterSnapshot();
      assert.deepEqual([roster.length, consumed_tokens.length], [3, 2]);
    }
    assert.equal((await finding(a, "spanner")).status, "pass");
  });

  await t.step("takes a change of patterns at start, unless it overlaps", async () => {
    const withPatterns = (...patterns) =>
      boltSettings("c", { spanner: { patterns }, checkin: { converge_interval: "1h" } });
    await assert.rejects(c.server.restartWith(withPatterns("a-db*")), /overlaps "a-\*" of a/);
    const renamed = boltSettings("c", { spanner: { spanner_id: "other" } });
    await assert.rejects(c.server.restartWith(renamed), /is a bolt of "acme"/);
    await c.server.restartWith(withPatterns("c-*", "db-*"));
    for (const { api } of [a, b]) {
      await until(
        "the others have heard",
        async () =>
          (await api.spannerRoster()).roster.some(({ patterns }) => patterns.includes("db-*")),
      );
    }
  });

  await t.step("lets only bolts and readers at its snapshots", async () => {
    const [{ pubkey }] = (await a.api.spannerRoster()).roster;
    const forged = {
      "x-muster-bolt": `${pubkey}.${Date.now()}.${"0".repeat(32)}.${"0".repeat(128)}`,
    };
    for (const { method, path } of [api.rosterSnapshot, api.fleetSnapshot, api.takeEnvoys]) {
      for (const headers of [{}, forged]) {
        const { status } = await request(b.server, method, path, { token: undefined, headers });
        assert.equal(status, 401, path);
      }
    }
    const { status, body } = await request(b.server, "POST", api.takeEnvoys.path);
    assert.deepEqual([status, body.message], [
      401,
      "this is not for users, and admits only: bolt signature",
    ]);
  });

  await t.step("sends a host on to the bolt that owns its name", async () => {
    const { token } = await a.api.createEnrollToken();
    const envoy = a.newEnvoy("db-1");
    await exits(envoy.enroll(a.server, "--token", token), 0, /Enrolled as db-1/);
    await exits(envoy.enroll(a.server, "--token", token), 0, /Already enrolled/);
    await exits(a.newEnvoy("db-2").enroll(a.server, "--token", token), 1, /token is spent/);
    const second = await a.api.createEnrollToken();
    await exits(a.newEnvoy("db-1").enroll(a.server, "--token", second.token), 1, /is taken/);
    await exits(a.newEnvoy("stray").enroll(a.server, "--token", second.token), 0);
    const owners = await c.api.createEnrollToken();
    await exits(a.newEnvoy("c-1").enroll(b.server, "--token", owners.token), 0);
    await exits(a.newEnvoy("c-2").enroll(b.server, "--token", "menr_wrong"), 1, /is unknown/);
    envoy.start();
    await c.untilRun("db-1", () => true);
    const { envoys } = await b.api.spannerEnvoys();
    assert.deepEqual(
      envoys.map(({ hostname, bolt_id }) => `${hostname}@${bolt_id}`),
      ["c-1@c", "db-1@c", "stray@a"],
    );
    assert.ok((await auditTypes(a.server)).includes("spanner.envoy.send_on"));
  });

  await t.step(
    "shows and pushes another bolt's envoys, and counts them for the licence",
    async () => {
      const cli = (...args) => a.server.cli(["spanner", "bolt", ...args]);
      await exits(cli("show", "c"), 0, /Envoys:? +2/);
      await exits(cli("envoys", "c"), 0, /db-1 +c +converged/);
      await exits(cli("runs", "c"), 0, /db-1 .* converged/);
      const lastRun = async () => (await c.api.getEnvoy({ id: "db-1" })).lastRunAt;
      const before = await lastRun();
      await exits(cli("push", "c", "--envoy-id", "db-1"), 0, /Told 1 envoy/);
      await until("it runs again", async () => await lastRun() > before);
      await exits(cli("show", "cc"), 1, /no bolt "cc"/);
      await until("a counts all", async () => (await a.api.getLicense()).active_envoys === 3);
      assert.equal((await c.api.getLicense()).active_envoys, 2);

      const add = (patterns) =>
        cli("add", "d", "--addr", "d.example.org:8443", "--patterns", patterns);
      const { spanner } = parseSettings(
        "d",
        Buffer.from((await exits(add("d-*, {x,y}-*"), 0)).stdout),
      );
      assert.deepEqual([spanner.spanner_id, spanner.patterns], ["acme", ["d-*", "{x,y}-*"]]);
      await exits(add("db-1*"), 1, /overlaps "db-\*" of c/);
    },
  );

  await t.step(
    "shows a bolt that is away as stale, in both modes and after a restart",
    async () => {
      await until("a has c's envoys", async () => (await a.api.spannerEnvoys()).total === 3);
      await c.server.stop("SIGKILL");
      await a.server.killAndRestart();
      await until("a misses c", async () => (await a.api.spannerStatus()).totals.stale_bolts === 1);
      for (const { api } of [a, b]) {
        const { bolts, totals } = await api.spannerStatus();
        const away = bolts.find(({ bolt_id }) => bolt_id === "c");
        assert.deepEqual([away.stale, away.envoy_count, totals.envoy_count], [true, 2, 3]);
        assert.match(away.last_error, /nothing is listening/);
        assert.equal(typeof away.age_seconds, "number");
        const { envoys } = await api.spannerEnvoys({ q: "DB" });
        assert.deepEqual(envoys.map(({ hostname, stale }) => [hostname, stale]), [["db-1", true]]);
      }
      await exits(a.server.cli(["spanner", "status"]), 0, /c is stale, and was last heard/);
      assert.match((await finding(a, "spanner")).message, /c has not been heard for/);
      const { token } = await a.api.createEnrollToken();
      await exits(a.newEnvoy("c-3").enroll(a.server, "--token", token), 1, /belongs to the bolt c/);
      assert.equal((await a.api.listEnrollTokens()).tokens.length, 1);
    },
  );

  await t.step("has console pages", async () => {
    await signedIn(a.server, "ann", "admin");
    const visitor = { cookies: new Map() };
    const body = { username: "ann", password: "correct horse" };
    await request(a.server, "POST", api.login.path, { ...visitor, token: undefined, body });
    const pages = await crawl(a.server, visitor, "/spanner");
    for (const path of ["/", "/spanner", "/spanner/hosts", "/spanner/bolts/c"]) {
      assert.match(pages.get(path).html, /The bolt c is stale/, path);
    }
    assert.match(pages.get("/spanner/bolts/a").html, /stray/);
  });

  await t.step("removes a lost bolt by force, which then admits nobody", async () => {
    const remove = (...args) => a.server.cli(["spanner", "bolt", "remove", "c", "--yes", ...args]);
    await exits(remove(), 1, /--force/);
    await exits(remove("--force"), 0, /Removed the bolt c/);
    await untilAllHeard(a, b);
    await c.server.start();
    await until("c finds out", async () => (await c.api.spannerStatus()).membership === "revoked");
    await assert.rejects(c.api.inviteBolt({}), /was removed/);
    await assert.rejects(admit(a, c), /a bolt that was removed/);
    assert.equal((await finding(c, "spanner")).status, "fail");
    await exits(b.server.cli(["spanner", "bolt", "list"]), 0, /c +revoked/);
    assert.ok((await auditTypes(b.server)).includes("spanner.bolt.revoke"));
  });
});

Deno.test("an ops-puddle", async (t) => {
  await using one = await startFleet();
  await using two = await startFleet();
  const cli = ({ server }, args, launch) => server.cli(["spanner", "ops-puddle", ...args], launch);
  const claim = (code) => one.api.claimOpsPuddle({ code, joining_pubkey: "2".repeat(64) });
  const offer = one.server.path("ops-puddle/pending-pair");

  await t.step("needs no spanner", async () => {
    await exits(one.server.cli(["spanner", "status"]), 0, /No spanner is configured/);
    await assert.rejects(one.api.initSpanner(), { status: 400 });
    await assert.rejects(claim("x"), { status: 404 });
    await exits(cli(one, ["pair"]), 1, /no member/);
    await exits(cli(one, ["init", "a".repeat(64)]), 1, /must not look like a key/);
    await exits(cli(one, ["init", "ops"]), 0, /ed25519:[0-9a-f]{64}/);
    await exits(cli(one, ["init", "again"]), 1, /already has the ops-puddle ops/);
  });

  await t.step("has one pair code at a time, which is good once and for five minutes", async () => {
    const [first, { code, expires_at }] = [
      await one.api.pairOpsPuddle(),
      await one.api.pairOpsPuddle(),
    ];
    assert.match(code, /^[\w-]{16}$/);
    assert.ok(Date.parse(expires_at) <= Date.now() + 300_000);
    assert.equal(statSync(offer).mode & 0o777, 0o600);
    assert.ok(!Deno.readTextFileSync(offer).includes(code));
    await assert.rejects(claim(first.code), { status: 403 });
    const race = await Promise.allSettled([claim(code), claim(code)]);
    const { value } = race.find(({ value }) => value);
    assert.equal(race.find(({ reason }) => reason).reason.status, 410);
    assert.deepEqual([Buffer.from(value.seed_b64, "base64").length, value.members.length], [32, 2]);
    assert.ok((await auditTypes(one.server)).includes("spanner.ops_puddle.member_added"));

    const late = await one.api.pairOpsPuddle();
    const stored = JSON.parse(Deno.readTextFileSync(offer));
    Deno.writeTextFileSync(
      offer,
      JSON.stringify({ ...stored, expires_at: new Date().toISOString() }),
    );
    await assert.rejects(claim(late.code), { status: 410 });
  });

  await t.step("is joined with the other server's token and CA", async () => {
    const code = (await exits(cli(one, ["pair"]), 0)).stdout.trim();
    const join = (stdin, ...args) =>
      cli(two, ["join", "--from", one.server.url, "--code", code, "--token-stdin", ...args], {
        stdin,
      });
    const [{ token }, ca] = [one.server.connection, ["--ca", one.server.path("tls/ca")]];
    await exits(join(token), 1, /Give that server's CA/);
    await exits(join("svct_wrong", ...ca), 1, /token is unknown/);
    await exits(join(token, ...ca), 0, /this server/);
    await exits(join(token, ...ca), 1, /already has the ops-puddle/);
    const [ours, theirs] = [await one.api.opsPuddleStatus(), await two.api.opsPuddleStatus()];
    assert.deepEqual([theirs.pubkey, theirs.members], [ours.pubkey, ours.members]);
    assert.notEqual(...[one, two].map(({ server }) => server.read("ops-puddle/seed.sealed")));
    assert.ok(await two.api.pairOpsPuddle());
  });

  await t.step("shows itself while the secrets are locked, and gives nothing", async () => {
    const { code } = await one.api.pairOpsPuddle();
    await one.api.rotateSecrets({ new_passphrase: "correct horse" });
    await one.api.lockSecrets();
    await exits(cli(one, ["status"]), 0, /a code is on offer/);
    await assert.rejects(one.api.pairOpsPuddle(), { status: 503 });
    await assert.rejects(claim(code), { status: 503 });
  });

  await t.step("works on the folders that flags name, and with the server stopped", async () => {
    const { scratch } = two;
    scratch.write({ "puddle/puddle.json": JSON.stringify({ key: "3".repeat(64) }) });
    const flags = ["key-file", "secrets-dir", "ops-puddle-dir"]
      .flatMap((name) => [`--${name}`, scratch.path(name)]);
    const apart = (...args) => cli(two, [...args, ...flags], { cwd: scratch.root });
    await exits(apart("init", "apart", "--puddle-dir", scratch.path("puddle")), 0, /ed25519:3{64}/);
    await exits(apart("pair"), 0, /^[\w-]{16}\n/);
    await two.server.stop();
    await exits(cli(two, ["status"]), 0, /Name:? +ops\n/);
    two.server.configure({
      secrets: { backend: "vault", url: "http://127.0.0.1:1", token_file: "t" },
    });
    scratch.write({ "server/t": "unused" });
    await two.server.start();
    const refused = two.api.claimOpsPuddle({ code: "x", joining_pubkey: "2".repeat(64) });
    await assert.rejects(refused, { status: 503, message: /local secrets backend/ });
  });
});
