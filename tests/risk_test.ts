import { DatabaseSync } from "node:sqlite";
import { assert, exits, freePort, motd, request, startFleet, until } from "./support/mod.ts";

const SUMMARY =
  "----------- SCAN SUMMARY -----------\nKnown viruses: 1\nScanned files: 1\nInfected files:";
const RKHUNTER = (name) =>
  Deno.readTextFileSync(new URL(`fixtures/scanners/rkhunter-${name}.txt`, import.meta.url));

Deno.test("risk", async (t) => {
  const [asked, told, port] = [[], [], freePort()];
  // It stands in for the NVD, whose first answer is a refusal, and for a webhook.
  await using _outside = Deno.serve(
    { hostname: "127.0.0.1", port, onListen() {} },
    async (request) => {
      if (request.method === "POST") return told.push(await request.json()), new Response();
      const id = new URL(request.url).searchParams.get("cveId");
      if (asked.push([id, request.headers.get("apikey")]) === 1) {
        return new Response("", {
          status: 429,
        });
      }
      const cvssMetricV31 = [["Secondary", 5], ["Primary", 9.8]].map(([type, baseScore]) => ({
        type,
        cvssData: { baseScore },
      }));
      return Response.json({
        vulnerabilities: id.endsWith("1") ? [{ cve: { metrics: { cvssMetricV31 } } }] : [],
      });
    },
  );
  const url = `http://127.0.0.1:${port}/`;
  await using fleet = await startFleet({
    tree: motd("a"),
    settings: {
      branding: { org_name: "Acme <&>" },
      risk: { nvd: { api_key: "k3y", url, request_interval: "10ms" } },
      integrations: { webhook: { enabled: true, url } },
    },
  });
  const { api, server } = fleet;
  const [envoy] = [await fleet.enroll("web-1"), await fleet.enroll("silent")];
  const query = (sql) => {
    using db = new DatabaseSync(server.path("muster.db"), { timeout: 10_000 });
    return db.prepare(sql).all();
  };
  const factors = async () =>
    (await api.envoyRisk({ envoyID: "web-1" })).factors.map(({ name }) => name);
  const hears = (type, state) =>
    until(
      `${type} is ${state}`,
      () => told.find((own) => own.type === type && own.state === state),
    );
  /** Has stand-ins for the five scanners print these, and the envoy report that. */
  const scan = async ({ index, ...printed }) => {
    const scripts = Object.entries(printed).map((
      [name, text],
    ) => [name, `#!/bin/sh\ncat <<'END'\n${text}\nEND\n`]);
    scripts.push(["lynis", `#!/bin/sh\necho hardening_index=${index} > "$6"\n`]);
    const bin = fleet.scratch.write(Object.fromEntries(scripts), "bin");
    for (const [name] of scripts) Deno.chmodSync(`${bin}/${name}`, 0o755);
    await envoy.process?.stop();
    await exits(
      envoy.cli(["scan", "--json"], { env: { PATH: `${bin}:${Deno.env.get("PATH")}` } }),
      0,
      /"hardening_index"/,
    );
    envoy.start();
  };

  await t.step("what scanners find becomes points and events, and the NVD rates CVEs", async () => {
    await scan({
      index: 90,
      rkhunter: RKHUNTER("found"),
      clamscan: `/srv/a: Test.Marker FOUND\n${SUMMARY} 1`,
      aide:
        "Summary:\n  Added entries: 0\n  Removed entries: 0\n  Changed entries: 1\n\nf  H : /bin/ls",
      debsecan: "CVE-2099-0001 one (fixed)\nCVE-2099-0002 one\nTEMP-0000000-ABCDEF one",
    });
    for (const type of ["security.rootkit", "security.malware", "security.integrity"]) {
      await hears(type, "raised");
    }
    assert.deepEqual((await hears("security.cve_critical", "occurred")).details.cves, [
      "CVE-2099-0001",
    ]);
    assert.deepEqual((await factors()).slice(0, 3), ["rootkit", "malware", "critical_cves"]);
    await until("both are rated", () => query("SELECT 1 FROM cve_ratings").length === 2);
    assert.deepEqual(
      new Set(asked.map(String)),
      new Set(["CVE-2099-0001,k3y", "CVE-2099-0002,k3y"]),
    );
    await exits(server.cli(["risk", "show", "web-1"]), 0, /75 +rootkit +rkhunter found T0rn/);
  });

  await t.step(
    "a host with no data is unscored, in the fleet's figures and its report",
    async () => {
      const silent = await api.envoyRisk({ envoyID: "silent" });
      assert.deepEqual([silent.score, silent.level], [null, "unscored"]);
      const { top_risks, ...posture } = await api.fleetRisk();
      assert.deepEqual(posture, {
        total_envoys: 2,
        scored_envoys: 1,
        avg_score: 100,
        max_score: 100,
        distribution: { low: 0, medium: 0, high: 0, critical: 1 },
      });
      assert.deepEqual(top_risks.map(({ hostname }) => hostname), ["web-1"]);
      const { status, body } = await request(server, "GET", "/api/v1/risk/nobody");
      assert.deepEqual([status, body.error], [404, body.message]);

      for (const ago of [30, 100]) {
        query(
          `INSERT INTO risk_days VALUES (date('now', '-${ago} days'), '${
            JSON.stringify(posture)
          }')`,
        );
      }
      assert.equal((await api.riskHistory()).history.length, 2);
      assert.equal((await api.riskHistory({ days: 9999 })).history.length, 3);
      const report = await api.insuranceReport();
      assert.match(report.report_id, /^MUSTER-INS-\d{8}-[0-9a-f]{6}$/);
      assert.equal(
        Date.parse(report.period_end) - Date.parse(report.period_start),
        90 * 86_400_000,
      );
      assert.deepEqual([
        report.current_posture,
        report.trend.length,
        report.fleet_summary.os_family.unknown,
      ], [posture, 2, 1]);
      const page = await api.insurancePage({ download: 1 });
      assert.match(page.headers.get("content-disposition"), /^attachment/);
      assert.match(await page.text(), /Acme &lt;&amp;&gt;.*Unscored: 1/s);
    },
  );

  await t.step(
    "clean scans end the alarms, and a restart repeats no event or request",
    async () => {
      const requests = asked.length;
      await server.stop();
      await server.start();
      await scan({
        index: 70,
        rkhunter: RKHUNTER("clean"),
        clamscan: `${SUMMARY} 0`,
        aide: "AIDE found NO differences between database and filesystem.",
        debsecan: "CVE-2099-0001 one (fixed)\nCVE-2099-0002 one",
      });
      for (
        const type of ["security.rootkit", "security.malware", "security.integrity"]
      ) await hears(type, "cleared");
      assert.deepEqual((await hears("security.hardening_drop", "occurred")).details, {
        before: 90,
        now: 70,
      });
      assert.equal((await factors())[0], "critical_cves");
      assert.equal(
        new Set(told.filter(({ type }) => type === "security.cve_critical").map(({ id }) => id))
          .size,
        1,
      );
      assert.equal(asked.length, requests);
    },
  );
});
