import { DatabaseSync } from "node:sqlite";
import { verifyBundle } from "../src/cli/verify_bundle.ts";
import { fetchBundle } from "./support/bundles.ts";
import { fixture, form } from "./support/documents.ts";
import { fetchPage } from "./support/pages.ts";
import { session } from "./support/sign_in.ts";
import {
  assert,
  exits,
  freePort,
  lacks,
  run,
  signedIn,
  startFleet,
  succeeding,
  until,
} from "./support/mod.ts";

const slug = "nist-800-53";
const NAME = "Политика <b>доступа.pdf";
const TREE = {
  "environments.yaml": "environments: { production: {} }",
  "hosts/all.yaml": `envoys:
    - { match: web-1, environment: production, configcrates: [banner] }
    - { match: "*", configcrates: [banner] }`,
  "configcrates/banner.yaml": JSON.stringify({
    compliance: { [slug]: ["cm-6"], own: "a-1" },
    resources: [
      { name: "issue", type: "file", path: "$HOST/issue", content: "Authorised use only" },
      { name: "sound", type: "exec", command: "false", only_if: "test -e $HOST/broken" },
      { name: "last", type: "file", path: "$HOST/last", content: "" },
    ],
  }),
  "frameworks/own.yaml": `
    title: Our own
    checks:
      linux: { title: Linux, passes: traits.os.platform == "linux" }
      huge: { title: Huge, passes: traits.hardware.cpu_count > 100000 }
    controls:
      a-1: Banner
      a-2: { title: Linux, checks: linux }
      a-3: { title: Huge, checks: huge }
      a-4: Nothing`,
};
const waived = (expires) => ({
  ...TREE,
  "waivers.yaml": JSON.stringify({
    waivers: [{ framework: slug, control: "CM-6", match: "web-1", reason: "Isolated", expires }],
  }),
});

Deno.test("compliance", async (t) => {
  const pushes = [];
  let answer = 503;
  const port = freePort();
  await using _platform = Deno.serve(
    { hostname: "127.0.0.1", port, onListen() {} },
    async (request) => {
      const [key, body] = [request.headers.get("authorization"), await request.json()];
      if (answer === 200) pushes.push({ key, body });
      return new Response("", { status: answer });
    },
  );
  const settings = {
    compliance: { standards: [slug, "own", "hipaa", "cis-v8", "sox"] },
    export: { siem: true, cmdb: true, oscal: true },
    grc: {
      integrations: [
        {
          name: "grc",
          endpoint: `http://127.0.0.1:${port}/in`,
          api_key: "k3y",
          push_interval: "1s",
          frameworks: { own: "fw-7" },
        },
      ],
    },
  };
  await using fleet = await startFleet({ envoys: ["web-1", "web-2"], tree: TREE, settings });
  const { api, server } = fleet;
  await signedIn(server, "admin", "admin");
  const query = (sql) => {
    using db = new DatabaseSync(server.path("muster.db"), { timeout: 10_000 });
    return db.prepare(sql).all();
  };
  const control = (controlID = "cm-6") => api.getControl({ slug, controlID });
  const everywhere = async (status, words) => {
    await until(`cm-6 is ${status}`, async () => (await control()).status === status);
    const page = await fetchPage(server, await session(server, "admin"), `/compliance/${slug}`);
    assert.match(page.html, new RegExp(`>cm-6</a></td><td><span[^>]*><i[^>]*></i>${words}<`));
    const bundle = await fetchBundle(api, { slug });
    for (
      const { controls } of [await api.getFramework({ slug }), await bundle.json("evidence.json")]
    ) {
      assert.equal(controls.find(({ id }) => id === "cm-6").status, status);
    }
    assert.match(
      await bundle.text("report.html"),
      new RegExp(`cm-6</td><td>[^<]*</td><td><b[^>]*>${words}<`),
    );
  };
  const drifting = () => query("SELECT notice FROM conditions WHERE type = 'convergence.drift'");

  await t.step("a control follows its configcrate, and a waiver", async () => {
    await everywhere("satisfied", "Satisfied");
    fleet.scratch.write({ broken: "" }, "hosts/web-1");
    await api.updateEnvoy({ id: "web-1" });
    await everywhere("not_satisfied", "Not satisfied");
    const { hosts, configcrates } = await control();
    assert.deepEqual(hosts.map((own) => [own.hostname, own.status]), [["web-1", "not_satisfied"], [
      "web-2",
      "satisfied",
    ]]);
    assert.deepEqual(configcrates, [{ name: "banner", passed: 1, failed: 1, unknown: 0 }]);
    assert.match(drifting()[0].notice, /web-1 cannot converge banner.*nist-800-53 cm-6/);
    await exits(
      server.cli(["compliance", "control", slug, "CM-6"]),
      0,
      /web-1 +not satisfied +banner +failed +sound failed/,
    );

    await fleet.publish(waived("2999-01-31"));
    await everywhere("waived", "Waived");
    await fleet.publish(waived("2020-01-31"));
    assert.deepEqual([(await control()).status, (await control()).waivers[0].expired], [
      "not_satisfied",
      true,
    ]);

    await fleet.publish(waived("2999-01-31"));
    Deno.removeSync(fleet.hostPath("web-1", "broken"));
    await api.updateEnvoy({ id: "web-1" });
    await everywhere("satisfied", "Satisfied");
    assert.deepEqual(drifting(), []);
  });

  await t.step("a tree's own framework has trait checks, and standards selects", async () => {
    const statuses = async () =>
      (await api.getFramework({ slug: "own" })).controls.map(({ status }) => status).join();
    await until(
      "traits have arrived",
      async () => await statuses() === "satisfied,satisfied,not_satisfied,no_evidence",
    );
    const { frameworks, warnings } = await api.listFrameworks();
    assert.deepEqual(frameworks.map((own) => own.slug), [slug, "own", "hipaa", "cis-v8"]);
    assert.match(warnings[0], /"sox"/);
    await assert.rejects(api.getFramework({ slug: "soc2" }), {
      status: 404,
      message: /does not select/,
    });
  });

  const document = await api.uploadDocument({
    upload: form(NAME, fixture("scan.pdf"), { links: [`${slug}:ac-1`] }),
  });
  await api.recordEmergencyAccess({ reason: '=HYPERLINK("x"),\n\'é' });
  await api.uploadDocument({ upload: form("=1+1.txt", "a") });
  await api.uploadDocument({ upload: form("'quoted.txt", "a") });
  query(
    `INSERT INTO convergence_days VALUES (date('now', '-40 days'), json_object('recorded_at', date('now', '-40 days'),
    'total', 9, 'converged', 1, 'degraded', 2, 'failed', 3, 'no_data', 4, 'changed', 5, 'diverged', 6, 'offline', 7))`,
  );
  const bundle = await fetchBundle(api, { slug });
  const saved = (name, bytes) => `${fleet.scratch.write({ [name]: bytes }, "out")}/${name}`;
  const path = saved("bundle.zip", bundle.bytes);

  await t.step("the bundle has every file, and any changed byte fails it", async () => {
    assert.match(
      bundle.headers.get("content-disposition"),
      /"muster-audit-bundle-nist-800-53-\d{8}\.zip"/,
    );
    const names = Object.keys(bundle.zip.files);
    assert.deepEqual(names.toSorted(), [
      "audit-log.csv",
      "convergence.csv",
      `docs/${document.id}__${NAME}`,
      "evidence.json",
      "manifest.json",
      "manifest.sig",
      "report.html",
      "report.pdf",
    ]);
    assert.match(
      await bundle.text("audit-log.csv"),
      /,'=1\+1\.txt,.*,''quoted\.txt,.*compliance\.bundle\.download/s,
    );
    assert.match(
      await bundle.text("convergence.csv"),
      /^recorded_at,total,converged,degraded,failed,no_data,changed,diverged,offline\r\n[\d-]+,9,1,2,3,4,5,6,7\r\n[^,]+,2,/,
    );
    assert.match(await bundle.text("report.html"), /Document Политика &lt;b&gt;доступа/);
    assert.match((await bundle.json("manifest.json")).warnings[0], /history kept only/);
    assert.deepEqual(
      (await (await fetchBundle(api, { slug, period: "1mo" })).text("convergence.csv")).split("\n")
        .length,
      3,
    );

    assert.ok((await api.listAudit({ type: "compliance.bundle.download" })).events.length > 0);
    const { public_key } = await api.bundleSigningKey();
    const offline = { cwd: fleet.scratch.path("out") };
    await exits(
      server.cli(["audit", "verify-bundle", path, "--key", public_key], offline),
      0,
      /is valid/,
    );
    await exits(
      server.cli(["audit", "verify-bundle", path, "--key", "0".repeat(64)], offline),
      1,
      /not the one given/,
    );
    const repacked = async () =>
      verifyBundle(saved("changed.zip", await bundle.zip.generateAsync({ type: "uint8array" })));
    for (const name of names) {
      const sound = await bundle.zip.file(name).async("uint8array");
      for (const at of [0, sound.length >> 1, sound.length - 1]) {
        bundle.zip.file(name, sound.with(at, sound[at] ^ 1));
        assert.equal((await repacked()).valid, false, `${name} at ${at}`);
      }
      bundle.zip.remove(name);
      assert.ok((await repacked()).problems.includes(`${name} is missing`));
      bundle.zip.file(name, sound);
    }
    assert.deepEqual((await repacked()).problems, []);
    bundle.zip.file("extra.txt", "a");
    assert.deepEqual((await repacked()).problems, ["extra.txt is not in the manifest"]);
    assert.match(
      (await verifyBundle(saved("cut.zip", bundle.bytes.subarray(0, -30)))).problems[0],
      /not a whole zip/,
    );
  });

  await t.step({
    name: "other programs open the bundle and read its PDF",
    ignore: lacks("unzip", "pdftotext"),
    async fn() {
      const cwd = fleet.scratch.path("out");
      await succeeding(run(["unzip", "-q", path], { cwd, env: { LC_ALL: "C.UTF-8" } }));
      assert.deepEqual(
        Deno.readFileSync(`${cwd}/docs/${document.id}__${NAME}`),
        fixture("scan.pdf"),
      );
      const text = await succeeding(run(["pdftotext", "-layout", "report.pdf", "-"], { cwd }));
      assert.match(
        text,
        /cm-6 +Secure settings are enforced +Satisfied +Configcrate banner: passed on 2 hosts/,
      );
      assert.ok(text.includes(document.sha256) && text.includes("sr-12"));
    },
  });

  await t.step("database.retention reaches the daily history", async () => {
    await api.pruneDatabase();
    assert.deepEqual(
      query("SELECT date FROM convergence_days WHERE date < date('now', '-30 days')"),
      [],
    );
  });

  await t.step("an auditor gets no documents, and no control that rests on them", async () => {
    const auditor = await signedIn(server, "auditor", "auditor");
    const own = await fetchBundle(auditor.api, { slug, period: "30" });
    const ac1 = (await own.json("evidence.json")).controls[0];
    assert.deepEqual([ac1.status, "documents" in ac1, own.zip.file(/^docs/)], [
      "no_evidence",
      false,
      [],
    ]);
    assert.match((await own.json("manifest.json")).warnings.join(), /compliance\.read/);
    assert.equal((await control("ac-1")).status, "satisfied");
    for (const period of ["0", "-1", "1.5d", "3w", "101y", "soon"]) {
      await assert.rejects(api.downloadBundle({ slug, period }), {
        status: 400,
        message: /"period"/,
      });
    }
    await exits(
      server.cli(["compliance", "bundle", "nist-800", "-o", "no.zip"]),
      1,
      /Did you mean/,
    );
    assert.throws(() => server.read("no.zip"));
  });

  await t.step("the SIEM export pages without loss, and the CMDB export filters", async () => {
    const all = await api.exportSiem();
    const first = await api.exportSiem({ limit: 4 });
    const paged = [...first, ...await api.exportSiem({ after: first[3].cursor })];
    assert.deepEqual(paged.slice(0, all.length), all);
    const failed = (await api.exportSiem({ envoy: "WEB-1" })).filter(({ action }) =>
      action === "failed"
    );
    assert.deepEqual(
      failed.slice(0, 2).map((own) => [own.resource_name, own.run_status, own.source]),
      [["sound", "degraded", "muster"], ["last", "degraded", "muster"]],
    );
    assert.ok(
      (await api.exportSiem({ envoy: "web-2" })).every((own) =>
        own.hostname === "web-2" && !("error" in own)
      ),
    );
    assert.deepEqual(await api.exportSiem({ since: "2999-01-01T00:00:00+02:00" }), []);
    const { stdout } = await exits(
      server.cli(["export", "siem", "--since", "1h", "--limit", "4"]),
      0,
    );
    assert.deepEqual(JSON.parse(stdout), first);

    const [host, ...others] = await api.exportCmdb({ environment: "production" });
    assert.deepEqual([host.hostname, host.compliance_status, others], ["web-1", "compliant", []]);
    assert.ok(
      host.cpu_count > 0 && host.memory_total > 0 && host.uptime > 0 && host.kernel && host.os,
    );
    assert.deepEqual(await api.exportCmdb({ status: "no data" }), []);
  });

  await t.step("the OSCAL export has what NIST's schema requires", async () => {
    const plain = (await api.exportOscal())["assessment-results"];
    assert.deepEqual([plain.metadata["oscal-version"], plain.metadata.version], ["1.1.2", "1.0.0"]);
    assert.deepEqual(plain.results.map(({ findings }) => findings), [[], [], [], []]);
    const whole = (await api.exportOscal({ findings: true }))["assessment-results"];
    const has = (value, keys) => keys.split(" ").forEach((key) => assert.ok(value[key], key));
    has(whole, "uuid metadata import-ap results");
    assert.doesNotMatch(
      JSON.stringify(whole),
      /:(\[\]|""|null)/,
      "the schema allows nothing empty",
    );
    for (const result of whole.results) {
      has(result, "uuid title description start reviewed-controls remarks");
      for (const own of result.observations) has(own, "uuid description methods collected");
      const observed = new Set(result.observations.map(({ uuid }) => uuid));
      for (const finding of result.findings) {
        has(finding, "uuid title description target");
        assert.match(finding.target["target-id"], /^[\p{L}_][\p{L}\p{N}._-]*$/u);
        if (finding.target.status.state === "not-satisfied") continue;
        assert.ok(observed.has(finding["related-observations"][0]["observation-uuid"]));
      }
    }
    assert.deepEqual(whole.results[1].findings.map(({ target }) => target.status.reason), [
      "pass",
      "pass",
      "fail",
      "other",
    ]);
  });

  await t.step("a GRC platform is sent its frameworks, again after a failure", async () => {
    await exits(server.cli(["compliance", "grc", "--push"]), 1, /own: it answered 503/);
    answer = 200;
    await until(
      "it is delivered",
      async () => (await api.listGrcPushes()).integrations[0].delivered_at,
    );
    const [{ key, body }] = pushes;
    assert.deepEqual([key, body.framework_id, body.controls.length], ["Bearer k3y", "fw-7", 4]);
    assert.ok((await api.listAudit({ type: "compliance.grc.push" })).events.length > 0);
  });

  await t.step(
    "old evidence stops counting, exports are off by default, and an edited chain shows",
    async () => {
      await fleet.envoy("web-2").stop();
      await server.stop();
      query("UPDATE envoys SET last_run_at = 1, last_seen = 1 WHERE hostname = 'web-2'");
      query("UPDATE audit_log SET actor = 'nobody' WHERE id = 2");
      server.configure({});
      await server.start();
      const { status, hosts } = await control();
      assert.deepEqual([status, hosts[0].hostname], ["no_evidence", "web-2"]);
      assert.match(hosts[0].evidence[0].detail, /its last run was at 1970/);
      for (const call of [api.exportSiem, api.exportCmdb, api.exportOscal]) {
        await assert.rejects(call(), { status: 404, message: /export is off/ });
      }
      const { problems, manifest } = await verifyBundle(
        saved("edited.zip", (await fetchBundle(api, { slug })).bytes),
      );
      assert.deepEqual(problems, ["audit entry 2 was edited"]);
      assert.equal(manifest.public_key, (await bundle.json("manifest.json")).public_key);
    },
  );
});
