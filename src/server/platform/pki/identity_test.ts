import assert from "node:assert/strict";
import { Scratch } from "../../../../scripts/fleet/mod.ts";
import { serverSettings } from "../settings/server.ts";
import { Authority, createAuthority, generateTlsKey } from "./authority.ts";
import { issueOwn, readIdentity } from "./identity.ts";

Deno.test("the server's identity is read from the files that server.tls names", async () => {
  using scratch = new Scratch();
  const tls = { ca_file: "a.pem", ca_key_file: "a.key", cert_file: "b.pem", key_file: "b.key" };
  const setup = (more) => ({
    root: scratch.root,
    settings: { server: serverSettings.parse({ hostname: "m.test", tls: { ...tls, ...more } }) },
  });
  const [caKey, key] = [generateTlsKey(), generateTlsKey()];
  const ca = await createAuthority(caKey, Date.now());
  const authority = new Authority(ca, caKey);
  const cert = await issueOwn({ authority, key }, setup().settings, Date.now());
  scratch.write({ "a.pem": ca, "a.key": caKey, "b.pem": cert, "b.key": key });

  const found = readIdentity(setup());
  assert.deepEqual([found.ca, found.cert, found.key], [ca, cert, key]);
  for (const name of Object.keys(tls)) {
    assert.throws(() => readIdentity(setup({ [name]: "gone" })), {
      message: `cannot use ${scratch.path("gone")} (server.tls.${name}): no such file`,
    });
  }
});
