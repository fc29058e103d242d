import { text } from "node:stream/consumers";
import { seedEnvoys } from "../scripts/bench/inventory.ts";
import { makeUpFleet, PATIENT_SETTINGS } from "../scripts/fleet/made_up.ts";
import { exchange } from "../src/client/transport.ts";
import { accessible, browse, sees, typeSignIn } from "./support/browser.ts";
import { assert, lacks, signedIn, startFleet } from "./support/mod.ts";
import { hostileFleet } from "./support/hostile_fleet.ts";
import { crawl, fetchPage } from "./support/pages.ts";
import { PASSWORD, session, visitor } from "./support/sign_in.ts";

Deno.test("every page", async (t) => {
  await using fleet = await hostileFleet();
  const { server } = fleet;
  const all = await crawl(server, await session(server, "admin"));
  const actionsOf = (pages) =>
    new Set(
      [...pages.values()].flatMap(({ html }) =>
        [...html.matchAll(/method="post" action="([^"]*)"/g)].map(([, path]) => path)
      ),
    );

  await t.step("shows markup as text, under a strict policy", () => {
    assert.ok(all.size > 35, `only ${all.size} pages were reached`);
    for (const [path, { status, headers, html }] of all) {
      if (status === 303) continue;
      assert.equal(status, 200, path);
      assert.doesNotMatch(
        html,
        /never shown|<blink|<script>|href="javascript:| style="|class="banner bad"/,
        path,
      );
      assert.match(headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
      assert.doesNotMatch(headers["content-security-policy"], /unsafe/);
    }
    for (
      const shape of [
        /^\/envoys$/,
        /^\/envoys\/%22.*\/traits$/,
        /^\/tasks\/[\w-]{36}$/,
        /^\/audit$/,
      ]
    ) {
      const [, { html }] = [...all].find(([path]) => shape.test(path));
      assert.match(html, /&lt;script&gt;alert\(1\)/, String(shape));
    }
  });

  await t.step("offers each role only what it may do, and refuses the rest", async () => {
    for (
      const [role, closed] of [["viewer", "/audit"], ["auditor", "/tasks/new"], [
        "operator",
        "/users",
      ]]
    ) {
      const person = await session(server, role);
      const own = await crawl(server, person);
      for (const [path, { status }] of own) {
        assert.ok([200, 303].includes(status), `${role} ${path}`);
      }
      assert.equal((await fetchPage(server, person, closed)).status, 403);
      if (role !== "viewer") continue;
      const offered = actionsOf(own);
      assert.deepEqual(
        [...offered].filter((path) => !/^\/(preferences|logout|account|tokens)/.test(path)),
        [],
      );
      for (const path of actionsOf(all).difference(offered)) {
        const { status } = await fetchPage(server, person, path, { form: {} });
        assert.equal(status, /^\/(tokens|account)/.test(path) ? 404 : 403, path);
      }
    }
    for (const path of all.keys()) {
      assert.match(
        (await fetchPage(server, visitor(server), path)).headers.location,
        /^\/login/,
        path,
      );
    }
  });

  await t.step({
    name: "passes axe in both themes, fits a phone, and logs no error",
    ignore: lacks("chromium"),
    async fn() {
      await using browser = await browse(server.url);
      const page = await browser.open();
      await page.goto("/login");
      await typeSignIn(page, "admin", PASSWORD);
      await page.waitForURL("/");
      const kinds = Map.groupBy(
        [...all].filter(([, { status }]) => status === 200).map(([path]) => path),
        (path) =>
          path.replace(/\?.*/, "").replace(/^(\/(?:envoys|users))\/[^/]+|[\w-]{36}|\d+$/, "$1/ID"),
      );
      // The pages are made of the same few parts, so the themes take turns.
      for (const [at, paths] of [...kinds.values()].entries()) {
        await page.context().addCookies([{
          name: "muster_theme",
          value: at % 2 ? "dark" : "light",
          url: server.url,
        }]);
        await page.setViewportSize({ width: 1280, height: 800 });
        await page.goto(paths.at(-1));
        await accessible(page);
        await page.setViewportSize({ width: 360, height: 800 });
        assert.equal(
          await page.evaluate(() => document.documentElement.scrollWidth),
          360,
          page.url(),
        );
      }
      assert.deepEqual(browser.errors, []);
    },
  });
});

Deno.test("the fleet can be searched, paged and summed up", async (t) => {
  await using fleet = await startFleet({ settings: PATIENT_SETTINGS });
  await makeUpFleet(fleet.server, 120);
  await signedIn(fleet.server, "ann", "admin");
  const found = async (query) =>
    (await fleet.api.searchEnvoys(query)).envoys.map(({ hostname }) => hostname);
  const { counts, conditions } = await fleet.api.fleetSummary();
  assert.deepEqual(counts, { converged: 114, degraded: 0, failed: 1, "no data": 0, offline: 5 });
  assert.equal(conditions.maintenance, 1);
  assert.deepEqual(await found({ q: " DB-00" }), ["db-007.fra"]);
  assert.deepEqual(await found({ q: "web-*1.iad", status: "failed" }), ["web-041.iad"]);
  assert.deepEqual(await found({ sort: "status", limit: 1 }), ["web-041.iad"]);
  assert.deepEqual(await found({ tag: ["canary", "fra"], where: ["hardware.cpu_count=4"] }), [
    "api-061.fra",
    "web-001.fra",
  ]);
  const { samples } = await fleet.api.fleetHistory({ period: "30d" });
  assert.ok(
    samples.length <= 122 && samples.some(({ converged }) => converged === 109),
    "dips survive",
  );

  const ann = await session(fleet.server, "ann");
  const html = async (path) => (await fetchPage(fleet.server, ann, path)).html;
  assert.match(await html("/envoys?page=3"), /101–120 of 120/);
  assert.match(
    await html("/envoys?where=nonsense"),
    /name="where" value="nonsense".*must be a trait/s,
  );

  await t.step({
    name: "and its heat map works by keyboard",
    ignore: lacks("chromium"),
    async fn() {
      await using browser = await browse(fleet.server.url);
      const page = await browser.open();
      await page.goto("/");
      await typeSignIn(page, "ann", PASSWORD);
      await page.waitForURL("/");
      await accessible(page);
      await page.locator(".heat").focus();
      await page.keyboard.press("ArrowRight");
      await sees(page.locator(".tip"), "api-005.iad");
      await page.keyboard.press("Enter");
      await page.waitForURL("/envoys/api-005.iad");
      assert.deepEqual(browser.errors, []);
    },
  });
});

Deno.test("a live page does not keep its session alive, and is told when that ends", async () => {
  await using fleet = await startFleet({ settings: { auth: { session_idle_timeout: "3s" } } });
  await signedIn(fleet.server, "ann", "admin");
  const { html } = await fetchPage(fleet.server, visitor(fleet.server), "/login");
  const { cookies } = await session(fleet.server, "ann");
  const stream = await exchange({ ...fleet.server.connection, token: undefined, cookies }, {
    method: "GET",
    path: `/enrol?_seen=${/\/assets\/(\w+)/.exec(html)[1]}.x`,
    headers: { accept: "text/event-stream" },
  });
  assert.match(await text(stream), /^data: {"ready":true}.*data: {"reload":true}\n\n$/s);
});

Deno.test("branding, language, Grafana and documents follow the settings", async () => {
  await using fleet = await startFleet();
  const { server, scratch } = fleet;
  await signedIn(server, "ann", "admin");
  const ann = await session(server, "ann");
  const get = (path, headers) => fetchPage(server, ann, path, { headers });
  const german = { "accept-language": "fr;q=0.9, de-CH;q=0.8, en;q=0.1" };
  assert.match((await get("/", german)).html, /<html lang="en" data-theme="light"/);

  await server.stop();
  server.configure({
    branding: { org_name: "A & B", logo_path: "logo.svg", theme: "auto" },
    grafana: { url: "https://grafana.example/", host_dashboard: "/d/x?host={hostname}" },
    i18n: { enabled: true },
    paths: { docs: "books" },
  });
  await assert.rejects(server.start(), /logo.svg \(branding.logo_path\)/);
  scratch.write({
    "logo.svg": "<svg/>",
    "outside.md": "private",
    "books/.hidden.md": "private",
    "books/on call/Größe.MD": "\uFEFF---\r\nowner: ops\r\n---\r\n# Disk\r\n\r\n*full*\r\n",
  }, "server");
  Deno.symlinkSync(server.path("outside.md"), server.path("books/link.md"));
  await seedEnvoys(server, [["web-1", {}]]);

  const { html } = await get("/envoys/web-1", german);
  assert.match(html, /<html lang="de" data-theme="auto".*web-1 · A &amp; B.*Übersicht/s);
  assert.match(html, /href="https:\/\/grafana.example\/d\/x\?host=web-1"/);
  assert.equal((await get(/<img src="([^"]+)"/.exec(html)[1])).html, "<svg/>");
  await fetchPage(server, ann, "/preferences", { form: { locale: "en", theme: "dark" } });
  assert.match((await get("/", german)).html, /<html lang="en" data-theme="dark"/);

  const page = await get((await get("/docs")).headers.location);
  assert.match(page.html, /<h1>Disk<\/h1>.*<em>full<\/em>/s);
  assert.doesNotMatch(page.html, /owner|link\.md|hidden\.md/);
  for (
    const name of [
      "link.md",
      ".hidden.md",
      "..%2Foutside.md",
      "..%2Fserver.yaml",
      "..%2Flogo.svg",
      "%00.md",
    ]
  ) {
    assert.equal((await get(`/docs/${name}`)).status, 404, name);
  }

  for (
    const next of [
      "https://other.example/",
      "//other.example",
      "/.//other.example",
      "/\\other.example",
    ]
  ) {
    assert.match(
      (await get(`/login?next=${encodeURIComponent(next)}`)).headers.location,
      /^\/(\w|$)/,
      next,
    );
  }
  for (const [sent, back] of [["/envoys?q=web", "/envoys?q=web"], ["//other.example/x", "/"]]) {
    const headers = { referer: `https://proxy.example${sent}`, "sec-fetch-site": "same-origin" };
    const answer = await fetchPage(server, ann, "/preferences", { form: {}, headers });
    assert.equal(answer.headers.location, back, "a form leads back to its page through a proxy");
  }
  const forged = {
    form: { username: "ann", password: PASSWORD },
    headers: { "sec-fetch-site": "cross-site" },
  };
  for (const path of ["/login", "/logout"]) {
    assert.equal((await fetchPage(server, ann, path, forged)).status, 403);
  }
  assert.match((await get("/nowhere")).html, /There is no page at this address/);
});
