import { STANDING_CHECKS } from "../src/contract/doctor.ts";
import { runCheck } from "../src/server/platform/checks.ts";
import { assert, exits, motd, signedIn, startFleet } from "./support/mod.ts";
import { fetchPage } from "./support/pages.ts";

const byName = ({ checks }) => Object.fromEntries(checks.map((own) => [own.name, own]));

Deno.test("a check that throws or hangs is a failure, and not doctor's", async () => {
  const check = (run) => runCheck({ name: "x", scope: "server", run }, 10);
  assert.equal((await check(() => Promise.reject(new Error("gone")))).message, "gone");
  assert.equal((await check(() => new Promise(() => {}))).status, "fail");
});

Deno.test("doctor", async (t) => {
  await using fleet = await startFleet();
  const { server } = fleet;

  await t.step("reports the standing checks first, and the open first-user window", async () => {
    const diagnosis = await fleet.api.doctor();
    assert.deepEqual(
      diagnosis.checks.slice(0, 8).map(({ name, scope }) => [name, scope]),
      Object.entries(STANDING_CHECKS),
    );
    const { accounts, spanner, database, tls, secrets, own_host } = byName(diagnosis);
    assert.deepEqual([diagnosis.status, accounts.status, spanner.status], [
      "degraded",
      "warn",
      "skip",
    ]);
    assert.match(accounts.message, /muster users create/);
    for (const { status } of [database, tls, secrets, own_host]) assert.equal(status, "pass");
    await signedIn(server, "ann", "admin");
    await fleet.publish(motd("a"));
    await exits(server.cli(["doctor"]), 0, /All in all: healthy/);
  });

  await t.step("warns of an envoy on the server's host", async () => {
    await fleet.enroll("web-1");
    assert.match(
      byName(await fleet.api.doctor()).own_host.message,
      /is an envoy \(web-1\).*Revoke/,
    );
  });

  await t.step("fails on a broken live tree, and the page shows server scope only", async () => {
    Deno.writeTextFileSync(server.path("live/roles.yaml"), "rolez: {}");
    await assert.rejects(fleet.api.reloadConfig());
    await exits(server.cli(["doctor"]), 1, /fail +config .*muster config reload/s);
    const headers = { authorization: `Bearer ${server.connection.token}` };
    const { html } = await fetchPage(server, {}, "/health", { headers });
    assert.ok(html.includes("own_host") && !html.includes("stale_envoys"), html);
  });

  await t.step("says why the server will not start", async () => {
    await server.stop();
    const offline = async () =>
      byName(JSON.parse((await exits(server.cli(["doctor", "--json"]), 1)).stdout));
    const failing = Object.values(await offline()).filter(({ status }) => status === "fail");
    assert.deepEqual(failing.map(({ name }) => name), ["server"]);

    using _squatter = Deno.listen({ hostname: "127.0.0.1", port: server.grpcPort });
    Deno.removeSync(server.path("tls/key"));
    Deno.writeTextFileSync(server.path("keys/policy.key"), "lost");
    Deno.writeTextFileSync(server.path("muster.db"), "x".repeat(8192));
    const { ports, tls, keys, database } = await offline();
    assert.match(ports.message, /server.grpc_listen.*already in use/);
    assert.match(tls.message, /server.tls.key_file.*no such file/);
    assert.match(keys.message, /policy.key.*Restore it/);
    assert.match(database.message, /not a database.*muster backup restore/);

    server.configure({ chekin: {} });
    assert.match((await offline()).settings.message, /Did you mean "checkin"/);
  });
});
