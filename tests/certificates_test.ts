import { X509Certificate } from "node:crypto";
import { assert, auditTypes, motd, startFleet, until } from "./support/mod.ts";
import { identityOf } from "./support/raw_envoy.ts";

const endOf = (pem) => Date.parse(new X509Certificate(pem).validTo);

Deno.test("certificates of seconds are renewed, with no restart and no lost stream", async () => {
  await using fleet = await startFleet({
    envoys: ["web-1"],
    tree: motd("a"),
    settings: { bootstrap: { cert_validity: "30s" }, server: { tls: { cert_validity: "30s" } } },
  });
  const { server } = fleet;
  const envoy = fleet.envoy("web-1");
  const ends = () => [identityOf(envoy).certificate, server.read("tls/cert")].map(endOf);
  const first = Math.max(...ends());
  await until("the first two have expired", () => Date.now() > first + 1000, { limitMs: 90_000 });
  assert.ok(ends().every((end) => end > first));
  assert.equal(envoy.process.stderr.match(/"connected"/g).length, 1);

  // Both listeners, and the envoy, now show a certificate that is good.
  await envoy.killAndRestart();
  await fleet.publish(motd("b"));
  await fleet.untilFile("web-1", "motd", "b");
  assert.ok(Date.parse((await fleet.api.getEnvoy({ id: "web-1" })).certificateExpiresAt) > first);
  assert.ok((await auditTypes(server)).includes("envoy.certificate_renew"));
});
