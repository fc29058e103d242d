import { createClient } from "../src/client/client.ts";
import { exchange } from "../src/client/transport.ts";
import { certificateFingerprint } from "../src/lib/fingerprint.ts";
import {
  assert,
  auditTypes,
  exits,
  lacks,
  request,
  signedIn,
  startFleet,
  until,
} from "./support/mod.ts";
import { PASSWORD, session, totpCode, visitor } from "./support/sign_in.ts";

const refusal = (promise) => promise.then(() => assert.fail("it was let in"), (error) => error);

Deno.test("signing in", async ({ step }) => {
  await using fleet = await startFleet();

  await step(
    "a session is a guarded cookie that follows its user and ends when it should",
    async () => {
      const { server } = fleet;
      await signedIn(server, "root-user", "admin");
      const { api: byToken } = await signedIn(server, "ann", "operator");
      const response = await exchange({ ...server.connection, token: undefined }, {
        method: "POST",
        path: "/api/v1/auth/login",
        body: JSON.stringify({ username: "ANN", password: PASSWORD }),
      });
      response.resume();
      const [cookie, ...rules] = response.headers["set-cookie"][0].split("; ");
      assert.deepEqual(rules.sort(), ["HttpOnly", "Path=/", "SameSite=Lax", "Secure"]);
      assert.ok(
        !(server.read("muster.db") + server.read("muster.db-wal")).includes(cookie.split("=")[1]),
      );

      const post = async (headers) =>
        (await request(server, "POST", "/api/v1/envoys/update", {
          token: undefined,
          headers: { cookie, ...headers },
        })).status;
      assert.equal(await post({}), 200);
      assert.equal(await post({ origin: server.url }), 200);
      for (const origin of ["https://other.example", "https://127.0.0.1:1", "null"]) {
        assert.equal(await post({ origin }), 403, origin);
      }
      assert.equal(await post({ "sec-fetch-site": "same-site", origin: server.url }), 403);
      await server.killAndRestart();
      assert.equal(await post({ "sec-fetch-site": "same-origin" }), 200);
      await fleet.api.updateUser({ id: "ann", role: "viewer" });
      assert.equal(await post({}), 403);

      const ann = await session(server, "ann");
      assert.deepEqual((await ann.listSessions()).sessions.map((own) => own.current), [
        true,
        false,
      ]);
      const new_password = "battery staple";
      await assert.rejects(
        ann.changePassword({ current_password: "no", new_password }),
        /is wrong/,
      );
      await ann.changePassword({ current_password: PASSWORD, new_password });
      assert.equal(await post({}), 401);
      await assert.rejects(session(server, "ann"), { status: 401 });
      assert.equal((await ann.whoAmI()).username, "ann");

      await exits(
        server.cli(["users", "reset-password", "ann", "--password-stdin", "--revoke-tokens"], {
          stdin: `${PASSWORD}\r\n`,
        }),
        0,
        /revoked 1 token/,
      );
      await assert.rejects(ann.whoAmI(), { status: 401 });
      await assert.rejects(byToken.whoAmI(), { status: 401 });
      const again = await session(server, "ann");
      const kept = new Map(again.cookies);
      await again.logout();
      const replay = createClient({ ...server.connection, token: undefined, cookies: kept });
      await assert.rejects(replay.whoAmI(), { status: 401 });

      await assert.rejects(fleet.api.recordEmergencyAccess({ reason: " " }), { status: 400 });
      await exits(server.cli(["users", "emergency-access", "the approver is away"]), 0);
      assert.deepEqual((await auditTypes(server)).slice(-6), [
        "user.password_change",
        "auth.login_failed",
        "user.password_reset",
        "auth.login",
        "auth.logout",
        "emergency_access",
      ]);
    },
  );

  await step({
    name: "TOTP takes oathtool's codes and recovery codes, each of them once",
    ignore: lacks("oathtool"),
    async fn() {
      const { server } = fleet;
      const { api: tess } = await signedIn(server, "tess", "admin");
      await assert.rejects(fleet.api.setUpTotp(), /local-admin is not a user/);
      const { url } = await tess.setUpTotp();
      await session(server, "tess");
      await assert.rejects(tess.confirmTotp({ code: await totpCode(url, -3) }), { status: 400 });
      const first = await totpCode(url);
      const { recovery_codes: codes } = await tess.confirmTotp({ code: first });
      assert.equal(new Set(codes).size, 10);
      await assert.rejects(tess.setUpTotp(), { status: 409 });

      assert.deepEqual((await refusal(session(server, "tess"))).fields, { code_required: true });
      assert.deepEqual((await refusal(session(server, "tess", { password: "wrong" }))).fields, {});
      await assert.rejects(session(server, "tess", { code: first }), /already used/);
      const code = await totpCode(url, 1);
      const race = await Promise.allSettled([1, 2, 3].map(() => session(server, "tess", { code })));
      assert.equal(race.filter(({ status }) => status === "fulfilled").length, 1);

      const recovered = await session(server, "tess", { code: ` ${codes[0].toUpperCase()}` });
      assert.equal((await recovered.whoAmI()).recovery_codes_left, 9);
      await assert.rejects(tess.disableTotp({ code: codes[0] }), { status: 400 });
      await tess.disableTotp({ code: codes[1] });
      await session(server, "tess");

      await tess.confirmTotp({ code: await totpCode((await tess.setUpTotp()).url) });
      await assert.rejects(session(server, "tess", { code: codes[2] }), { status: 401 });
      await exits(server.cli(["users", "totp-reset", "tess", "--yes"]), 0);
      await session(server, "tess");
    },
  });

  await step(
    "failed sign-ins are throttled, alike for a name that exists and one that does not",
    async () => {
      await signedIn(fleet.server, "target", "admin");
      const burst = async (username) => {
        const attempt = () => refusal(visitor(fleet.server).login({ username, password: "wrong" }));
        const errors = await Promise.all(Array.from({ length: 12 }, attempt));
        return errors.map(({ status, message }) => `${status} ${message}`).sort();
      };
      const answers = await burst("target");
      await assert.rejects(session(fleet.server, "target"), { status: 429 });
      assert.deepEqual(answers.map((text) => text.slice(0, 3)), [
        ...Array(10).fill("401"),
        "429",
        "429",
      ]);
      assert.deepEqual(await burst("my secret password"), answers);
      assert.doesNotMatch(JSON.stringify(await fleet.api.listAudit()), /my secret/);
    },
  );
});

Deno.test("a session goes idle although a page keeps refreshing in the background", async () => {
  await using fleet = await startFleet({ settings: { auth: { session_idle_timeout: "2s" } } });
  await signedIn(fleet.server, "ann", "admin");
  const { cookies } = await session(fleet.server, "ann");
  const headers = { "x-muster-background": "1" };
  await until(
    "the session has ended",
    async () =>
      (await request(fleet.server, "GET", "/api/v1/envoys", { token: undefined, cookies, headers }))
        .status === 401,
  );
});

Deno.test("a proxy is believed only from its own network, and none only on loopback", async () => {
  const proxy = { trusted: ["127.0.0.1/32"], bootstrap_admin: "ops" };
  await using fleet = await startFleet({ settings: { auth: { method: "proxy", proxy } } });
  const { server } = fleet;
  const as = (name, more) =>
    request(server, "GET", "/api/v1/auth/me", {
      token: undefined,
      headers: { ...name && { "x-forwarded-user": name }, ...more },
    });
  assert.equal((await as("ann", { "x-forwarded-for": "10.0.0.1, 192.0.2.7" })).body.role, "viewer");
  assert.equal((await fleet.api.listAudit()).events[0].source, "192.0.2.7");
  assert.equal((await as("ops", { authorization: "Bearer theirs" })).body.role, "admin");
  for (const name of [undefined, "local-admin", "ann, ops"]) {
    assert.equal((await as(name)).status, 401);
  }
  await assert.rejects(session(server, "ann"), /passwords are off/);

  await server.restartWith({ auth: { method: "proxy", proxy: { trusted: ["192.0.2.0/24"] } } });
  assert.equal((await as("ops", { "x-forwarded-for": "192.0.2.7" })).status, 401);
  await server.restartWith({ auth: { method: "none" } });
  assert.equal((await as()).body.role, "admin");
  await assert.rejects(
    server.restartWith({ auth: { method: "none" }, server: { api_listen: `:${server.apiPort}` } }),
    /"auth.method" must not be none unless server.api_listen is on loopback/,
  );
});

Deno.test("init makes the first admin, and login saves a token that logout revokes", async () => {
  await using fleet = await startFleet();
  const { server, scratch } = fleet;
  const init = (stdin) => server.cli(["init", "--admin", "ann", "--password-stdin"], { stdin });
  await exits(init(PASSWORD), 1, /already running/);
  await server.stop();
  await exits(init("short"), 1, /"password" must/);
  await exits(init(PASSWORD), 0, /the admin ann/);
  await exits(init(PASSWORD), 1, /there is an admin already/);
  await server.start();

  const launch = { cwd: scratch.root, env: { XDG_CONFIG_HOME: scratch.path("config") } };
  const muster = (args, stdin) => server.cli(args, { ...launch, stdin });
  const login = ["login", server.url, "-u", "ann", "--password-stdin"];
  const pin = ["--ca-fingerprint", certificateFingerprint(server.read("tls/ca"))];
  await exits(muster(login, PASSWORD), 1, /Give --ca or --ca-fingerprint/);
  await exits(muster([...login, ...pin], PASSWORD), 0, /as ann \(admin\)/);
  assert.equal(Deno.statSync(scratch.path("config/muster/login.json")).mode & 0o777, 0o600);
  await exits(muster(["users", "sessions"]), 0, /No sessions/);
  const { token } = await fleet.api.createApiToken({ name: "pasted", user: "ann" });
  await exits(muster(["login", "--token-stdin"], `${token}\n`), 0, /as ann/);
  await exits(muster(login, PASSWORD), 0);
  await exits(muster(["logout"]), 0, /Signed out/);
  assert.deepEqual((await fleet.api.listUserTokens({ id: "ann" })).tokens.map((t) => t.name), [
    "pasted",
  ]);
  await exits(muster(["users", "whoami"]), 1, /muster login/);
});
