import { EVENT_TYPES } from "../src/contract/events.ts";
import { HOUR, MINUTE } from "../src/lib/duration.ts";
import { assert, Scratch, startFleet, until } from "./support/mod.ts";
import { lacksMailpit, mailpit } from "./support/mailpit.ts";
import { startOutbox } from "./support/outbox.ts";
import { standIn } from "./support/stand_in.ts";

const notice = (summary, type = "run.failure") => ({ type, key: summary, summary });
const status = (status, headers) => () => new Response("", { status, headers });
const hooks = (all) =>
  Object.fromEntries(
    Object.entries(all).map(([name, { url }]) => [name, { type: "webhook", url }]),
  );
const heard = ({ requests }) => requests.map(({ json }) => `${json.state} ${json.summary}`);

Deno.test("a target that hangs delays no other, and its attempt times out", async () => {
  using scratch = new Scratch();
  await using dead = standIn((seen) => dead.hang(seen));
  await using live = standIn();
  {
    const notifications = { timeout: "1h" };
    await using outbox = startOutbox(scratch, {
      integrations: hooks({ dead, live }),
      notifications,
    });
    outbox.emit(notice("a"), notice("b"), notice("c"));
    await outbox.untilSent("live");
    await until("the dead one is tried", () => dead.requests.length > 0);
    assert.deepEqual(heard(live), ["occurred a", "occurred b", "occurred c"]);
    assert.equal((await outbox.target("dead")).pending, 3);
  }
  const notifications = { timeout: "100ms" };
  await using outbox = startOutbox(scratch, { integrations: hooks({ dead }), notifications });
  const { last_error } = await outbox.untilTarget("dead", ({ last_error }) => last_error);
  assert.equal(last_error, "no answer within 100ms");
  assert.equal((await outbox.check()).status, "fail");
});

Deno.test("Retry-After is honoured, as seconds or a date, and across a restart", async () => {
  for (const header of ["120", "Tue, 01 Jan 2030 00:02:00 GMT"]) {
    using scratch = new Scratch();
    await using hook = standIn(status(429, { "retry-after": header }));
    const settings = { integrations: hooks({ hook }) };
    const retry_at = "2030-01-01T00:02:00.000Z";
    {
      await using outbox = startOutbox(scratch, settings);
      outbox.emit(notice("a"));
      assert.equal((await outbox.untilTarget("hook", (own) => own.retry_at)).retry_at, retry_at);
    }
    hook.answer = status(200);
    await using outbox = startOutbox(scratch, settings);
    assert.equal((await outbox.target("hook")).retry_at, retry_at);
    outbox.pass(2 * MINUTE);
    outbox.emit(notice("b"));
    await outbox.untilSent("hook");
    assert.deepEqual(heard(hook), ["occurred a", "occurred a", "occurred b"]);
  }
});

Deno.test("retries back off, end in the failed list, and can be asked for again", async () => {
  using scratch = new Scratch();
  await using hook = standIn(status(500));
  const notifications = { retry_delay: "1m", give_up_after: "3h" };
  await using outbox = startOutbox(scratch, { integrations: hooks({ hook }), notifications });
  const waits = [];
  outbox.raise(notice("a"));
  while (true) {
    const { retry_at, failed } = await outbox.untilTarget("hook", (own) => own.retry_at);
    if (failed > 0) break;
    waits.push(Date.parse(retry_at) - outbox.clock());
    outbox.pass(waits.at(-1));
    // Only an event wakes a lane whose clock has jumped.
    outbox.emit(notice("later", "secret.rotated"));
  }
  waits.forEach((wait, at) => {
    const ceiling = Math.min(15, 2 ** at) * MINUTE;
    assert.ok(wait >= ceiling / 4 && wait <= ceiling, `${waits}`);
  });
  assert.ok(waits.reduce((sum, wait) => sum + wait) >= 3 * HOUR);
  const [failed] = (await outbox.api.listDeliveries({ state: "failed" })).deliveries.slice(-1);
  assert.deepEqual([failed.event.summary, failed.error], ["a", "it answered 500"]);

  hook.answer = status(200);
  await outbox.api.testNotificationTarget({ name: "hook" });
  outbox.clear(notice("a"));
  await outbox.untilSent("hook");
  assert.match((await outbox.check()).message, /failed. Run "muster notify retry"/);
  hook.requests.length = 0;
  assert.deepEqual(await outbox.api.retryDeliveries({ ids: [failed.id] }), { count: 1 });
  await outbox.untilSent("hook");
  assert.deepEqual(heard(hook), ["raised a", "cleared a"], "it is not left looking raised");
});

Deno.test("an event that a target chokes on holds up no other type", async () => {
  using scratch = new Scratch();
  await using hook = standIn(({ json }) => status(json.summary === "bad" ? 500 : 200)());
  await using outbox = startOutbox(scratch, { integrations: hooks({ hook }) });
  outbox.emit(notice("bad"), notice("good", "security.rootkit"));
  await outbox.untilTarget("hook", ({ pending }) => pending === 1, 10);
  assert.ok(heard(hook).includes("occurred good"));
});

Deno.test("a redirect is not followed, and a removed target's deliveries fail", async () => {
  using scratch = new Scratch();
  await using elsewhere = standIn();
  await using moved = standIn(status(307, { location: elsewhere.url }));
  await using down = standIn(status(503));
  {
    await using outbox = startOutbox(scratch, { integrations: hooks({ moved, down }) });
    outbox.emit(notice("a"));
    assert.match((await outbox.untilTarget("moved", (own) => own.failed)).last_error, /redirect/);
    assert.deepEqual(elsewhere.requests, []);
  }
  await using outbox = startOutbox(scratch, {});
  const { deliveries } = await outbox.api.listDeliveries({ target: "down", state: "failed" });
  assert.match(deliveries[0].error, /no longer in the settings/);
  assert.deepEqual(await outbox.api.retryDeliveries({}), { count: 0 });
  assert.deepEqual(await outbox.api.discardDeliveries({}), { count: 2 });
  assert.equal((await outbox.check()).status, "skip");
});

Deno.test("a target that lists no events gets all, each with its severity", async () => {
  using scratch = new Scratch();
  await using hook = standIn();
  await using outbox = startOutbox(scratch, { integrations: hooks({ hook }) });
  outbox.emit(...EVENT_TYPES.map((type) => notice("a", type)));
  await outbox.untilSent("hook");
  const critical = hook.requests.filter(({ json }) => json.severity === "critical");
  assert.equal(hook.requests.length, 15);
  assert.deepEqual(critical.map(({ json }) => json.type).sort(), [
    "convergence.threshold",
    "security.cve_critical",
    "security.malware",
    "security.rootkit",
  ]);
});

Deno.test("a restored server gives up on old news", async () => {
  using scratch = new Scratch();
  await using hook = standIn((seen) => hook.hang(seen));
  await using outbox = startOutbox(scratch, { integrations: hooks({ hook }) });
  outbox.emit(notice("old"));
  outbox.pass(2 * HOUR);
  outbox.emit(notice("new"));
  outbox.takeOver("it was restored");
  const { deliveries } = await outbox.api.listDeliveries();
  assert.deepEqual(deliveries.map(({ state, error }) => [state, error]), [["pending", ""], [
    "failed",
    "it was restored",
  ]]);
});

Deno.test("after a start, and in maintenance, a silent envoy is excused", async () => {
  using scratch = new Scratch();
  {
    await using first = startOutbox(scratch, {});
    const [, resting] = first.enrol("away", "resting");
    first.db.write((tx) => first.envoys.update(tx, resting, { maintenanceUntil: 4e12 }));
  }
  await using outbox = startOutbox(scratch, {}, { now: Date.UTC(2030, 0, 2) });
  const untilStale = (amount) =>
    until(`${amount} are stale`, async () => {
      const { conditions } = await outbox.api.listConditions();
      const stale = conditions.filter(({ type }) => type === "envoy.stale");
      return stale.length >= amount && stale.map(({ envoy }) => envoy.hostname).sort();
    });
  outbox.enrol("new");
  outbox.pass(MINUTE);
  assert.deepEqual(await untilStale(1), ["new"]);
  outbox.pass(2 * MINUTE);
  assert.deepEqual(await untilStale(2), ["away", "new"]);
});

Deno.test("mail", { ignore: lacksMailpit }, async (t) => {
  const step = (name, flags, test) =>
    t.step(name, async () => {
      using scratch = new Scratch();
      await using box = mailpit(scratch, ...flags);
      await box.start();
      await test(scratch, box, async () => (await box.list()).map(({ Subject }) => Subject));
    });

  await step("5,000 hosts that go stale are one summary", [], async (scratch, box, subjects) => {
    const events = { "envoy.enrolled": false, "convergence.threshold": { threshold: 0 } };
    const notifications = { gather: "50ms", burst_window: "1s" };
    await using outbox = startOutbox(scratch, { smtp: { ...box.settings, events }, notifications });
    const hosts = outbox.enrol(...Array.from({ length: 5000 }, (_, at) => `web-${at}`));
    const untilMailed = async () => {
      await outbox.untilTarget("mail", ({ pending }) => pending === 5000);
      await outbox.untilSent("mail", 100);
    };
    outbox.pass(MINUTE);
    await untilMailed();
    for (const host of hosts) outbox.envoys.touch(host, outbox.clock() + HOUR, 0);
    await untilMailed();
    assert.deepEqual(await subjects(), [
      "[Muster] 5,000 × envoy.stale",
      "[Muster] 5,000 × envoy.stale cleared",
    ]);
    assert.match((await box.untilMail(/stale$/)).Text, /web-0 has never.*and 4,800 more/s);
  });

  await step("a trickle becomes one summary a window", [], async (scratch, box, subjects) => {
    await using outbox = startOutbox(scratch, { smtp: box.settings, notifications: { burst: 2 } });
    for (const name of ["a", "b", "c"]) {
      outbox.raise(notice(name));
      await outbox.untilSent("mail");
    }
    outbox.raise(notice("d"), notice("e"));
    outbox.clear(notice("d"));
    outbox.emit(notice("other", "security.malware"));
    await outbox.untilTarget("mail", ({ pending }) => pending === 3);
    outbox.pass(5 * MINUTE);
    outbox.raise(notice("f"));
    await outbox.untilSent("mail");
    assert.deepEqual(
      (await subjects()).map((subject) => subject.slice(9)).sort(),
      ["3 × run.failure, 1 × run.failure cleared", "a", "b", "c", "other"],
    );
  });

  await step("events have toggles, recipients and digests", [], async (scratch, box, subjects) => {
    const smtp = {
      ...box.settings,
      events: {
        "secret.rotated": false,
        "security.integrity": { recipients: ["sec@example.org"] },
        "security.hardening_drop": { recipients: ["sec@example.org"] },
      },
      digest: {
        interval: "1h",
        events: ["run.success", "drift.detected", "security.hardening_drop"],
      },
    };
    await using outbox = startOutbox(scratch, { smtp });
    outbox.emit(
      notice("never", "secret.rotated"),
      notice("fine", "run.success"),
      notice("drifted", "drift.detected"),
      notice("softer", "security.hardening_drop"),
      {
        ...notice("größe\r\nBcc: eve@example.org", "security.integrity"),
        details: { file: "\n.\n" },
      },
    );
    const urgent = await box.untilMail(/größe Bcc: eve/);
    assert.deepEqual([urgent.to, urgent.Bcc, urgent.HTML], [["sec@example.org"], [], ""]);
    await outbox.untilTarget("mail", ({ pending }) => pending === 3);
    assert.equal((await subjects()).length, 1);

    outbox.pass(HOUR);
    outbox.emit(notice("next hour", "run.success"));
    await outbox.untilTarget("mail", ({ pending }) => pending === 1);
    const digest = await box.untilMail(/1 × run.success, 1 × drift.detected/);
    assert.deepEqual(digest.to, ["ops@example.org"]);
    assert.doesNotMatch(digest.Text, /softer|next hour|never/);
    assert.deepEqual((await box.untilMail(/softer/)).to, ["sec@example.org"]);
  });

  await t.step("TLS is insisted on and checked, and refusals are told", async () => {
    // A server's folder is the nearest source of a certificate for 127.0.0.1.
    await using fleet = await startFleet();
    const { scratch, server } = fleet;
    await using plain = mailpit(scratch);
    await using box = mailpit(
      scratch,
      ...["--smtp-tls-cert", server.path("tls/cert"), "--smtp-tls-key", server.path("tls/key")],
      ...["--smtp-require-starttls", "--smtp-allowed-recipients", "^ops@"],
      ...["--smtp-auth-file", `${scratch.write({ users: "me:correct-horse\n" })}/users`],
    );
    await using hook = standIn(undefined, {
      cert: server.read("tls/cert"),
      key: server.read("tls/key"),
    });
    await Promise.all([plain.start(), box.start()]);
    const ca_file = server.path("tls/ca");
    const right = {
      ...box.settings,
      tls: true,
      ca_file,
      username: "me",
      password: "correct-horse",
    };
    const webhook = { url: `${hook.url}/a-secret-path` };
    for (
      const [settings, error] of [
        [{ smtp: right }, /^$/],
        [{ smtp: { ...right, ca_file: null } }, /certificate|issuer/i],
        [{ smtp: { ...right, password: "wrong" } }, /535/],
        [{ smtp: { ...right, port: plain.settings.port } }, /STARTTLS/],
        [{ smtp: { ...right, recipients: ["ops@example.org", "x@example.org"] } }, /refused x@/],
        [{ integrations: { webhook: { ...webhook, ca_file } } }, /^$/],
        [{ integrations: { webhook } }, /^cannot reach https:[^ ]*\d: [^/]*certificate/],
      ]
    ) {
      await using outbox = startOutbox(scratch, settings);
      const name = settings.smtp ? "mail" : "webhook";
      assert.match((await outbox.api.testNotificationTarget({ name })).error, error);
    }
    assert.deepEqual([(await box.list()).length, await plain.list()], [2, []]);
  });
});

Deno.test("evidence goes once a period, also one that began while the server was off", async () => {
  const counts = { satisfied: 1, not_satisfied: 2, waived: 0, no_evidence: 0 };
  const compliance = () => ({ summaries: () => [{ title: "Ours", total: 3, counts }] });
  for (
    const [schedule, starts] of [
      // The 7th and the 14th are Mondays.
      ["weekly", { "01-02": 0, "01-06T23:59": 0, "01-07": 1, "01-13": 1, "02-20": 2 }],
      ["monthly", { "01-02": 0, "01-31T23:59": 0, "02-01": 1, "02-28": 1, "05-09": 2 }],
    ]
  ) {
    using scratch = new Scratch();
    await using hook = standIn();
    for (const [day, sent] of Object.entries(starts)) {
      const database = { dsn: "muster.db", retention: 0 };
      const settings = {
        database,
        smtp: { evidence: { schedule } },
        integrations: hooks({ hook }),
      };
      const now = Date.parse(`2030-${day}${day.includes("T") ? "Z" : ""}`);
      // Its first look is over once it has stopped.
      await startOutbox(scratch, settings, { now, compliance })[Symbol.asyncDispose]();
      await using outbox = startOutbox(scratch, settings, { now, compliance });
      await outbox.untilSent("hook");
      const { deliveries } = await outbox.api.listDeliveries();
      assert.equal(deliveries.length, sent, `${schedule} on ${day}`);
    }
    assert.match(hook.requests[0].json.details.frameworks[0], /^Ours: 1 of 3 controls satisfied/);
    assert.equal(hook.requests[0].json.type, "compliance.evidence");
  }
});
