/** Settings that no feature's own scenario changes. */
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect } from "node:http2";
import { DatabaseSync } from "node:sqlite";
import { enrolMany } from "../scripts/simulator/mod.ts";
import { form } from "./support/documents.ts";
import { assert, exits, request, signedIn, startFleet, treeOf, until } from "./support/mod.ts";
import { fetchPage } from "./support/pages.ts";
import { session, visitor } from "./support/sign_in.ts";
import { person, randomFile, SWARM_ON, untilListening } from "./support/swarm.ts";

const FRAMEWORK = {
  title: "Own",
  checks: { named: { title: "Named", passes: 'traits.os.name != ""' } },
  controls: { a: { title: "A", checks: ["named"] } },
};

Deno.test("a setting changes what it says", async ({ step }) => {
  const settings = {
    swarm: { ...SWARM_ON.swarm, curator: { enabled: true, retention: "1s", keep_versions: 1 } },
    compliance: { standards: ["own"], docs: { docs_dir: "papers", allowed_types: ["md"] } },
    tuning: { max_concurrent_streams: 7, grpc_read_buffer: 1024, grpc_write_buffer: 1024 },
  };
  const tree = treeOf([], { "frameworks/own.yaml": JSON.stringify(FRAMEWORK) });
  await using fleet = await startFleet({ envoys: ["a"], tree, settings });
  const { server, scratch, api } = fleet;
  const control = async () => (await api.getControl({ slug: "own", controlID: "a" })).status;
  await signedIn(server, "ann", "admin");

  await step("where documents go, and which are taken", async () => {
    await api.uploadDocument({ upload: form("a.md", "# A") });
    await assert.rejects(api.uploadDocument({ upload: form("a.txt", "A") }), {
      hint: /allowed_types has md/,
    });
    assert.equal(readdirSync(server.path("papers")).length, 1);
  });

  await step("how many calls one connection may have, and no buffer's size", async () => {
    const { token } = await api.createEnrollToken();
    const [{ key, certificate: cert }] = await enrolMany({ ...server.connection, token }, {
      size: 1,
    });
    const link = connect(`https://localhost:${server.grpcPort}`, {
      ca: server.read("tls/ca"),
      key,
      cert,
      host: "127.0.0.1",
    });
    const [{ maxConcurrentStreams }] = await once(link, "remoteSettings").finally(() =>
      link.destroy()
    );
    assert.equal(maxConcurrentStreams, 7);
    await api.revokeEnvoy({ id: "sim-1" });
    assert.match(server.process.stderr, /grpc_read_buffer has no effect/);
    assert.match(server.process.stderr, /grpc_write_buffer has no effect/);
  });

  await step("how many old versions of an artifact stay", async () => {
    await untilListening(fleet, 1);
    const ada = person(fleet, "a");
    await exits(ada.withPassphrase("puddle init"), 0);
    await ada.says(`curator push app:1 ${randomFile(fleet, "one", 1).path}`);
    await ada.says(`curator push app:2 ${randomFile(fleet, "two", 2).path}`);
    await until(
      "the first has gone",
      async () => (await ada.run("curator pull app:1 --out got")).code === 1,
    );
    await ada.says("curator pull app:2 --out got");
    await ada.says("puddle lock");
  });

  await step(
    "how old evidence may be, how long a session lasts, and where licences are",
    async () => {
      await until("the control holds", async () => await control() === "satisfied");
      await fleet.envoy("a").stop();
      scratch.write({ "terms/bad.license": "{}", "icon.svg": "<svg id='ours'/>" }, "server");
      await server.restartWith({
        compliance: { standards: ["own"], max_evidence_age: "1s" },
        auth: { session_max_age: "1m" },
        paths: { license_dir: "terms" },
        branding: { favicon_path: "icon.svg" },
        i18n: { enabled: true, default_locale: "de", supported_locales: ["de"] },
      });
      await until("the evidence is too old", async () => await control() !== "satisfied");
      assert.match((await api.getLicense()).problems[0], /^bad.license/);

      const ann = await session(server, "ann");
      await ann.whoAmI();
      using db = new DatabaseSync(server.path("muster.db"), { timeout: 10_000 });
      db.exec("UPDATE sessions SET created_at = created_at - 61000");
      await assert.rejects(ann.whoAmI(), { status: 401 });
    },
  );

  await step("the console's icon and languages", async () => {
    const get = (path) =>
      fetchPage(server, visitor(server), path, { headers: { "accept-language": "en" } });
    const { html } = await get("/login");
    assert.match(html, /<html lang="de"/);
    assert.equal((await get(/rel="icon" href="([^"]+)"/.exec(html)[1])).html, "<svg id='ours'/>");
  });

  await step("the header in which a proxy names the user", async () => {
    await server.restartWith({
      auth: { method: "proxy", proxy: { trusted: ["127.0.0.1/32"], user_header: "X-Who" } },
    });
    const as = (header) =>
      request(server, "GET", "/api/v1/auth/me", { token: undefined, headers: { [header]: "bob" } });
    assert.deepEqual([(await as("x-who")).status, (await as("x-forwarded-user")).status], [
      200,
      401,
    ]);
  });
});
