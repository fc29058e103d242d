/** Events from their real causes, on a real server with real envoys. */
import { notification } from "../src/contract/notifications.ts";
import {
  assert,
  auditTypes,
  exits,
  finding,
  Scratch,
  signedIn,
  startFleet,
  treeOf,
  until,
} from "./support/mod.ts";
import { lacksMailpit, mailpit } from "./support/mailpit.ts";
import { fetchPage } from "./support/pages.ts";
import { standIn } from "./support/stand_in.ts";

const MOTD = { name: "motd", type: "file", path: "$HOST/motd", content: "hello" };
const BROKEN = {
  name: "check",
  type: "exec",
  command: "echo '<b>@here</b>' >&2; exit 3",
  unless: "false",
};

Deno.test("notifications", { ignore: lacksMailpit }, async (t) => {
  const scratch = new Scratch();
  await using hook = standIn();
  await using fleet = await startFleet({
    scratch,
    envoys: ["web-1", "web-2"],
    tree: treeOf([MOTD]),
    settings: { integrations: { hook: { type: "webhook", url: hook.url } } },
  });
  await using box = mailpit(scratch);
  const { server } = fleet;
  const hears = (type, state, summary = /./) =>
    until(
      `the webhook hears that ${type} ${state}`,
      () =>
        hook.requests.map(({ json }) => notification.parse(json))
          .find((own) => own.type === type && own.state === state && summary.test(own.summary)),
      { limitMs: 90_000 },
    );

  await t.step("tell of an enrolment, a run and a corrected drift", async () => {
    assert.equal((await hears("envoy.enrolled", "occurred", /web-1/)).details.ip, "127.0.0.1");
    const { details } = await hears("run.success", "occurred", /web-1 converged, with 1 change/);
    assert.deepEqual(details.changed, ["app/motd"]);
    Deno.removeSync(fleet.hostPath("web-1", "motd"));
    await fleet.api.updateEnvoy({ id: "web-1" });
    await hears("drift.detected", "occurred", /^web-1 had drifted.*app\/motd/);
  });

  await t.step("bring a failing run to a mailbox and a webhook, through a kill", async () => {
    await server.stop();
    server.configure({
      smtp: { ...box.settings, evidence: { recipients: "audit@example.org" } },
      compliance: { standards: ["nist-800-53"] },
      integrations: { hook: { type: "webhook", url: hook.url } },
      notifications: { gather: "100ms", timeout: "5m" },
    });
    // Neither can take it yet: the relay is down, and the webhook never finishes its answer.
    hook.answer = (seen) => hook.hang(seen);
    await server.start();
    await fleet.publish(treeOf([MOTD, { ...BROKEN, when: 'hostname == "web-1"' }]));
    await fleet.untilRun("web-1", ({ status }) => status === "degraded");
    await server.stop("SIGKILL");
    [hook.answer, hook.requests.length] = [() => Response.json({}), 0];
    await box.start();
    await server.start();

    const failure = await hears("run.failure", "raised", /^web-1 failed to apply app\/check$/);
    assert.match(failure.details.errors[0], /^app\/check: .*3/);
    const mail = await box.untilMail(/^\[Muster\] web-1 failed to apply app\/check$/);
    assert.deepEqual([mail.to, mail.From.Address], [["ops@example.org"], "muster@example.org"]);
    assert.ok(mail.Text.includes(`${server.url}/envoys/web-1`), mail.Text);
    await hears("convergence.threshold", "raised", /below 90%: 1 of 2 hosts/);
  });

  await t.step("report a lasting failure once, and again when it clears", async () => {
    await fleet.publish(treeOf([MOTD, { ...BROKEN, name: "next", when: 'hostname == "web-1"' }]));
    await fleet.untilCurrent();
    await exits(server.cli(["notify", "conditions"]), 0, /run.failure +web-1 failed to apply/);
    await fleet.publish(treeOf([MOTD]));
    const mail = await box.untilMail(/Cleared: web-1 converges again/);
    const { condition } = await hears("run.failure", "cleared");
    assert.deepEqual(mail.headers["In-Reply-To"], [`<${condition.id}@example.org>`]);
    const told = hook.requests.filter(({ json }) => json.type === "run.failure");
    // The killed server may have got as far as sending it too.
    const states = new Map(told.map(({ json }) => [json.id, json.state]));
    assert.deepEqual([...states.values()], ["raised", "cleared"]);
    await hears("convergence.threshold", "cleared");
    // It takes half a minute to count as stale, which the steps below make use of.
    await fleet.envoy("web-2").stop();
  });

  await t.step("report a host that keeps drifting once", async () => {
    await fleet.publish(treeOf([MOTD, { name: "always", type: "exec", command: "true" }]));
    await until("it has been corrected thrice in a row", async () => {
      await fleet.api.updateEnvoy({ id: "web-1" });
      return (await fleet.runs("web-1")).some(({ drift }) => drift === "diverged");
    }, { everyMs: 300 });
    await fleet.publish(treeOf([MOTD]));
    await hears("drift.detected", "cleared", /web-1 has stopped drifting/);
    const lasting = hook.requests.filter(({ json }) => /keeps drifting/.test(json.summary));
    assert.equal(lasting.length, 1);
  });

  await t.step("tell of a rotation, and never of its value", async () => {
    for (const path of ["db/used", "db/spare"]) await fleet.api.setSecret({ path, value: "first" });
    await fleet.publish(treeOf([{ ...MOTD, content: "secret:db/used" }]));
    for (const path of ["db/used", "db/spare"]) {
      await fleet.api.setSecret({ path, value: "second-value" });
    }
    await hears("secret.rotated", "occurred", /db\/spare/);
    const told = hook.requests.filter(({ json }) => json.type === "secret.rotated");
    assert.deepEqual(told.map(({ json }) => json.details.path), ["db/used", "db/spare"]);
    assert.ok(!hook.requests.some(({ text }) => text.includes("second-value")));
  });

  await t.step("tell of a failed publish, and of a failed reload until it is mended", async () => {
    await assert.rejects(fleet.publish(treeOf([{ ...MOTD, ownr: "x" }])));
    assert.match((await hears("config.reload.failure", "occurred")).details.error, /ownr/);
    Deno.writeTextFileSync(server.path("live/roles.yaml"), "rolez: {}");
    await assert.rejects(fleet.api.reloadConfig());
    assert.match((await hears("config.reload.failure", "raised")).details.error, /rolez/);
    Deno.removeSync(server.path("live/roles.yaml"));
    await fleet.api.reloadConfig();
    await hears("config.reload.failure", "cleared");
  });

  await t.step("bring the compliance report to its own recipients", async () => {
    await exits(server.cli(["notify", "evidence"]), 0, /1 framework for mail, hook/);
    const { to, Text, Attachments: [file], part } = await box.untilMail(/Compliance evidence of/);
    assert.deepEqual([to, file.ContentType], [["audit@example.org"], "application/pdf"]);
    assert.match(Text, /\d+ of \d+ controls satisfied/);
    assert.equal(new TextDecoder().decode((await part(file.PartID)).subarray(0, 5)), "%PDF-");
    await hears("compliance.evidence", "occurred");
  });

  await t.step("can be tested, listed and retried, by command and on their page", async () => {
    await exits(server.cli(["notify", "test", "mail"]), 0, /mail accepted the test/);
    await box.untilMail(/A test of the target mail/);
    await exits(server.cli(["notify", "test", "hok"]), 1, /no target "hok". Did you mean "hook"/);

    hook.answer = () => new Response("<img src=x> gone", { status: 410 });
    await exits(server.cli(["notify", "test", "hook"]), 1, /did not get the test: it answered 410/);
    await fleet.api.secretRotated({ path: "db/refused" });
    const failed = async () => (await fleet.api.listDeliveries({ state: "failed" })).deliveries;
    await until("it has failed", async () => (await failed()).length > 0);
    await exits(server.cli(["notify"]), 0, /hook +webhook .*answered 410/);
    await exits(server.cli(["notify", "deliveries", "--state", "failed"]), 0, /db\/refused/);
    assert.match((await finding(fleet, "integrations")).message, /reach hook failed/);
    assert.match(await (await fleet.api.metrics()).text(), /_failed\{target="hook"\} [1-9]/);

    const headers = { authorization: `Bearer ${server.connection.token}` };
    const { html } = await fetchPage(server, {}, "/notifications?state=failed", { headers });
    assert.ok(html.includes("&lt;img src=x&gt; gone") && !html.includes("<img src=x"), html);
    const { token } = await signedIn(server, "first", "admin").then(() =>
      signedIn(server, "olga", "operator")
    );
    const asOperator = { headers: { authorization: `Bearer ${token}` } };
    assert.equal((await fetchPage(server, {}, "/notifications", asOperator)).status, 403);

    hook.answer = () => Response.json({});
    await fetchPage(server, {}, "/notifications/targets/hook/test", { headers, form: {} });
    await exits(server.cli(["notify", "retry", "--target", "hook"]), 0, /Queued [1-9]\d* failed/);
    assert.deepEqual(await failed(), []);
    const types = await auditTypes(server);
    assert.ok(types.includes("notification.test") && types.includes("notification.retry"));
  });

  await t.step("tell of a host that falls silent, and of its end", async () => {
    await hears("envoy.stale", "raised", /^web-2 has stopped checking in/);
    await fleet.api.revokeEnvoy({ id: "web-2" });
    await hears("envoy.stale", "cleared", /web-2 was revoked/);
  });
});
