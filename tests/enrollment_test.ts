import { X509Certificate } from "node:crypto";
import { cpSync } from "node:fs";
import { createAuthority, generateTlsKey } from "../src/server/platform/pki/authority.ts";
import { assert, auditTypes, exits, lacks, motd, request, run, startFleet } from "./support/mod.ts";
import { identityOf } from "./support/raw_envoy.ts";

Deno.test("enrolment", async ({ step }) => {
  const trusted_enrollment = [
    { pattern: "lab-*", cidrs: ["127.0.0.0/8"] },
    { pattern: "far-*", cidrs: ["192.0.2.0/24", "2001:db8::/32"] },
  ];
  await using fleet = await startFleet({
    settings: { bootstrap: { trusted_enrollment, cert_validity: "48h" } },
  });

  await step("a token holds to its uses, its pattern and its time", async () => {
    const enroll = (name, token) => fleet.newEnvoy(name).enroll(fleet.server, "--token", token);
    const { stdout, stderr } = await exits(
      fleet.server.cli(["enroll-token", "create", "--pattern", "web-*", "--uses", "2"]),
      0,
    );
    const token = stdout.trim();
    assert.match(stdout, /^\w+\n$/);
    assert.match(
      stderr,
      new RegExp(`curl .*--pinnedpubkey 'sha256//.*/bootstrap \\| sh -s -- --token ${token}`),
    );
    assert.ok(
      !(fleet.server.read("muster.db") + fleet.server.read("muster.db-wal")).includes(token),
    );

    await exits(enroll("db-1", token), 1, /"db-1" does not match .* "web-\*"/);
    await exits(enroll("web-1; reboot", token), 1, /must be a DNS name/);
    const racers = await Promise.all(
      ["WEB-1", "Web-2", "web-3"].map((name) => enroll(name, token)),
    );
    assert.deepEqual(racers.map(({ code }) => code).sort(), [0, 0, 1]);
    assert.match(racers.find(({ code }) => code === 1).stderr, /token is spent/);
    await exits(
      enroll("a", (await fleet.api.createEnrollToken({ ttl: "1ms" })).token),
      1,
      /token expired at/,
    );
    const revoked = await fleet.api.createEnrollToken();
    await fleet.api.revokeEnrollToken({ id: revoked.id });
    await exits(enroll("a", revoked.token), 1, /unknown or was revoked/);
    await assert.rejects(fleet.api.createEnrollToken({ uses: 2 }), /"pattern" is required/);

    const keys = await fleet.api.fleetPublicKeys();
    assert.match(Object.entries(keys).join(" "), /^web-\d,[0-9a-f]{64} web-\d,[0-9a-f]{64}$/);
  });

  await step(
    "a trusted network enrols with no token, by pattern and address together",
    async () => {
      await exits(fleet.newEnvoy("lab-1").enroll(fleet.server), 0, /Enrolled as lab-1/);
      await exits(
        fleet.newEnvoy("far-1").enroll(fleet.server),
        1,
        /does not cover far-1 from 127.0.0.1/,
      );
      await exits(fleet.newEnvoy("lab-1").enroll(fleet.server), 1, /is taken/);
      const { validTo } = new X509Certificate(identityOf(fleet.envoy("lab-1")).certificate);
      assert.equal(Math.round((Date.parse(validTo) - Date.now()) / 3600_000), 48);
    },
  );

  await step({
    name: "the server chooses the subject, and the certificate cannot pass as a server's",
    ignore: lacks("openssl"),
    async fn() {
      const openssl = (line) => run(["openssl", ...line.split(" ")], { cwd: fleet.scratch.root });
      const { token } = await fleet.api.createEnrollToken();
      const register = (csr) =>
        request(fleet.server, "POST", "/api/v1/bootstrap/register", {
          token,
          body: { hostname: "localhost", csr },
        });
      const csrFor = async (kind) =>
        (await openssl(
          `req -new -newkey ${kind} -nodes -keyout key -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:TRUE`,
        )).stdout;
      for (const csr of ["nonsense", await csrFor("rsa:2048")]) {
        assert.match((await register(csr)).body.message, /"csr" must be/);
      }

      const { body } = await register(await csrFor("ed25519"));
      const certificate = new X509Certificate(body.certificate);
      assert.ok(
        certificate.subject.includes(`CN=${body.envoy_id}`) && !certificate.subjectAltName &&
          !certificate.ca,
      );
      fleet.scratch.write({ cert: body.certificate });
      await exits(openssl("verify -x509_strict -CAfile server/tls/ca -purpose sslclient cert"), 0);
      await exits(openssl("verify -CAfile server/tls/ca -purpose sslserver cert"), 2, /purpose/);
      await exits(
        openssl("verify -x509_strict -CAfile server/tls/ca -purpose sslserver server/tls/cert"),
        0,
      );
    },
  });

  await step("an envoy verifies the server before it sends its token", async () => {
    fleet.scratch.write({ foreign: await createAuthority(generateTlsKey(), Date.now()) });
    const { token, ca_fingerprint } = await fleet.api.createEnrollToken();
    const enroll = (...trust) =>
      fleet.newEnvoy("wary").cli([
        "enroll",
        "--server",
        fleet.server.url,
        "--hostname",
        "wary",
        "--token",
        token,
        ...trust,
      ]);
    await exits(enroll("--ca-fingerprint", "ab".repeat(32)), 1, /has the fingerprint/);
    await exits(enroll("--ca", fleet.scratch.path("foreign")), 1, /not signed by the trusted CA/);
    await exits(enroll("--ca-fingerprint", ca_fingerprint.toUpperCase().match(/../g).join(":")), 0);
  });

  await step("an enrolment that was cut short, or is repeated, spends nothing more", async () => {
    const envoy = fleet.newEnvoy("eager");
    const { token } = await fleet.api.createEnrollToken();
    await exits(envoy.enroll(fleet.server, "--token", token), 0);
    const { envoyId, key } = identityOf(envoy);
    await exits(envoy.enroll(fleet.server, "--token", token), 0, /Already enrolled/);
    await exits(
      envoy.enroll(fleet.server, "--hostname", "b"),
      1,
      /already enrolled as eager\n.*--force/,
    );

    // As if it had died between the server's commit and its own.
    Deno.removeSync(envoy.path("identity.json"));
    Deno.writeTextFileSync(envoy.path("pending-key.json"), JSON.stringify(key));
    await exits(envoy.enroll(fleet.server, "--token", token), 0);
    assert.equal(identityOf(envoy).envoyId, envoyId);
    assert.equal(Deno.statSync(envoy.stateDir).mode & 0o777, 0o700);
  });
});

Deno.test("enrolment is off without the authority's key", async () => {
  await using fleet = await startFleet({ settings: { server: { tls: { ca_key_file: null } } } });
  await assert.rejects(fleet.api.createEnrollToken(), { status: 503, message: /ca_key_file/ });
});

Deno.test("a taken hostname is refused until its envoy is revoked or the token may replace it", async () => {
  await using fleet = await startFleet({
    envoys: ["a"],
    tree: motd("hi"),
    settings: { checkin: { interval: "1h" } },
  });
  const { token } = await fleet.api.createEnrollToken();
  const second = fleet.newEnvoy("a");
  await exits(second.enroll(fleet.server, "--token", token), 1, /"a" is taken/);
  await exits(fleet.server.cli(["envoys", "revoke", "a"]), 2, /--yes/);
  await exits(fleet.server.cli(["envoys", "revoke", "a", "--yes"]), 0);
  // No check-in is due for an hour, so only a cut stream can have told it.
  await exits(fleet.envoy("a").process.finished, 1, /has been revoked/);
  await exits(fleet.envoy("a").cli(["once"]), 1, /has been revoked/);
  await exits(fleet.envoy("a").cli(["status"]), 1, /revoked/);
  assert.deepEqual(await fleet.api.fleetPublicKeys(), {});

  await exits(second.enroll(fleet.server, "--token", token), 0);
  const replacing = await fleet.api.createEnrollToken({ replace: true });
  await exits(fleet.envoy("a").enroll(fleet.server, "--token", replacing.token), 0, /Enrolled/);
  await exits(second.cli(["once"]), 1, /has been revoked/);
  await exits(fleet.envoy("a").cli(["once"]), 0, /converged/);
  const { envoys } = await fleet.api.listEnvoys({ includeRevoked: true });
  assert.deepEqual(envoys.map(({ revoked }) => revoked), [true, true, false]);
  await fleet.server.killAndRestart();
  assert.deepEqual((await fleet.api.listEnvoys()).envoys.map(({ id }) => id), [envoys[2].id]);
});

Deno.test("a clone is refused and shown, and the two never take turns", async () => {
  await using fleet = await startFleet({ envoys: ["a"] });
  const [original, clone] = [fleet.envoy("a"), fleet.newEnvoy("a")];
  cpSync(original.stateDir, clone.stateDir, { recursive: true });
  await exits(clone.cli(["once"]), 1, /taken for a clone/);
  await exits(fleet.server.cli(["envoys", "list"]), 0, /connected.*a clone at 127.0.0.1/);

  await original.stop();
  await fleet.server.killAndRestart();
  await exits(clone.cli(["once"]), 1, /taken for a clone/);
  original.start();
  await fleet.untilConnected("a");
  assert.equal(
    (await auditTypes(fleet.server)).filter((type) => type === "envoy.clone_refused").length,
    1,
  );

  const { token } = await fleet.api.createEnrollToken();
  await exits(clone.enroll(fleet.server, "--hostname", "b", "--force", "--token", token), 0);
  await exits(clone.cli(["once"]), 0);
});
