import { Buffer } from "node:buffer";
import { standingOf } from "../src/server/features/license/standing.ts";
import { assert, exits, finding, signedIn, startFleet } from "./support/mod.ts";

Deno.test("a licence's stage goes by its last day and its cap", () => {
  const at = (time, active = 0) => {
    const terms = { expires_at: "2030-01-31", max_envoys: 2 };
    const { stage, days_remaining } = standingOf({ terms }, { active, now: Date.parse(time) });
    return [stage, days_remaining];
  };
  assert.deepEqual(at("2030-01-01T23:59:59Z"), [0, 31]);
  assert.deepEqual(at("2030-01-02T00:00:00Z"), [1, 30]);
  assert.deepEqual(at("2030-01-31T23:59:59Z"), [1, 1]);
  assert.deepEqual(at("2030-01-31T23:59:59Z", 2), [2, 1]);
  assert.deepEqual(at("2030-02-01T00:00:00Z", 2), [3, 0]);
});

Deno.test("a licence", async (t) => {
  await using fleet = await startFleet();
  const { api, server, scratch } = fleet;
  const key = scratch.path("issuer.key");
  const put = (files) => scratch.write(files, "server/license");
  const issue = async (...args) =>
    (await exits(
      server.cli(["license", "issue", "--key", key, "--customer", "Müller", ...args]),
      0,
    ))
      .stdout;
  const tryEnrol = async (hostname, options) =>
    fleet.newEnvoy(hostname).enroll(
      server,
      "--token",
      (await api.createEnrollToken(options)).token,
    );

  await t.step("is free and has no cap while there is no file", async () => {
    const { stage, license, max_envoys } = await api.getLicense();
    assert.deepEqual([stage, license.tier, max_envoys], [0, "free", 0]);
    assert.equal((await finding(fleet, "license")).status, "skip");
  });

  const { stdout: issuer } = await exits(server.cli(["license", "keygen", key]), 0);
  const capped = await issue("--expires", "2999-01-01", "--max-envoys", "1");

  await t.step("counts however it was saved, and shows its customer to admins alone", async () => {
    const { license, signature } = JSON.parse(capped);
    const reordered = { signature, license: Object.fromEntries(Object.entries(license).reverse()) };
    const windows = `\ufeff${JSON.stringify(reordered, null, "\t").replaceAll("\n", "\r\n")}`;
    put({
      "issuer.pub": `\ufeff${issuer.trim()}\r\n`,
      "a.license": Buffer.from(windows.normalize("NFD"), "utf16le"),
    });
    const own = await api.getLicense();
    assert.deepEqual([own.license, own.problems], [license, []]);
    assert.match(own.machine_fingerprint, /^[0-9a-f]{64}$/);
    await signedIn(server, "first", "admin");
    const seen = await (await signedIn(server, "vi", "viewer")).api.getLicense();
    const blanks = { customer_name: "", customer_id: "", license_id: "" };
    assert.deepEqual(seen, { ...own, license: { ...license, ...blanks }, machine_fingerprint: "" });
  });

  await t.step("at its cap stops new hosts, and not the replacing of one", async () => {
    await fleet.enroll("web-1");
    await exits(server.cli(["license"]), 0, /at its cap/);
    await exits(tryEnrol("web-2"), 1, /cap of 1 envoy/);
    await exits(tryEnrol("web-1", { replace: true }), 0);
  });

  await t.step("is not believed when altered, or for another machine", async () => {
    put({
      "b.license": capped.replace('"max_envoys": 1', '"max_envoys": 9'),
      "c.license": await issue("--expires", "2999-02-02", "--machine", "other"),
    });
    const { max_envoys, problems } = await api.getLicense();
    assert.equal(max_envoys, 1);
    assert.match(
      problems.join(),
      /b.license: it was altered.*c.license: it is for another machine/,
    );
  });

  await t.step("once expired stops new hosts", async () => {
    put({ "a.license": await issue("--expires", "2020-01-01") });
    assert.equal((await api.getLicense()).stage, 3);
    assert.equal((await finding(fleet, "license")).status, "fail");
    await exits(tryEnrol("web-2"), 1, /ended on 2020-01-01/);
    await exits(server.cli(["license", "keygen", key]), 1, /is there already/);
  });
});
