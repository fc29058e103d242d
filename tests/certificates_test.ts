import { X509Certificate } from "node:crypto";
import { assert, auditTypes, exits, motd, startFleet, until } from "./support/mod.ts";
import { identityOf } from "./support/raw_envoy.ts";

const endOf = (pem) => Date.parse(new X509Certificate(pem).validTo);
/** A request that is still in its handshake when the API's certificate changes is dropped. */
const retried = (request) => until("the API answers", () => request().catch(() => false));

Deno.test("certificates of seconds are renewed, with no restart and no lost stream", async () => {
  await using fleet = await startFleet({ tree: motd("a") });
  const { api, server } = fleet;
  const { token } = await api.createEnrollToken();
  await server.stop();
  const cert_validity = "30s";
  server.configure({ bootstrap: { cert_validity }, server: { tls: { cert_validity } } });
  Deno.removeSync(server.path("tls/cert"));
  await exits(server.cli(["init"]), 0);
  await server.start();
  const envoy = fleet.newEnvoy("web-1");
  await retried(() => exits(envoy.enroll(server, "--token", token), 0));
  envoy.start();

  const ends = () => [identityOf(envoy).certificate, server.read("tls/cert")].map(endOf);
  const first = Math.max(...ends());
  await fleet.untilFile("web-1", "motd", "a");
  await until("the first two have expired", () => Date.now() > first + 1000, { limitMs: 90_000 });
  assert.ok(ends().every((end) => end > first));
  assert.equal(envoy.process.stderr.match(/"connected"/g).length, 1);

  // Both listeners, and the envoy, now show a certificate that is good.
  await envoy.killAndRestart();
  await retried(() => fleet.publish(motd("b")));
  await fleet.untilFile("web-1", "motd", "b");
  const { certificateExpiresAt } = await retried(() => api.getEnvoy({ id: "web-1" }));
  assert.ok(Date.parse(certificateExpiresAt) > first);
  assert.ok((await retried(() => auditTypes(server))).includes("envoy.certificate_renew"));
});
