/** One contract for every integration. Each stands opposite a local server, and no real vendor. */
import { createHmac } from "node:crypto";
import { VENDORS } from "../src/server/features/notifications/channels/mod.ts";
import { assert, Scratch } from "./support/mod.ts";
import { settingsFrom, startOutbox } from "./support/outbox.ts";
import { standIn } from "./support/stand_in.ts";

const KEY = "s3cret-credential";
const basic = (user) => `Basic ${btoa(`${user}:${KEY}`)}`;
const lines = ({ text }) => text.trim().split("\n").map((line) => JSON.parse(line));
const HOSTILE = "<!channel> <@U123> @here <at>Ann</at>\r\nX-Injected: yes\x1b[2J";
const SAYS = /^web-1 failed/;

/** `raised` and `cleared` judge the two requests. A `chat` is read by people. */
const CASES = {
  webhook: {
    settings: (url) => ({ url: `${url}/hook`, secret: KEY, headers: { "X-Team": "ops" } }),
    raised({ path, headers, text, json }) {
      const signed = `${headers["x-muster-timestamp"]}.${text}`;
      assert.equal(
        headers["x-muster-signature"],
        `sha256=${createHmac("sha256", KEY).update(signed).digest("hex")}`,
      );
      assert.deepEqual(
        [path, headers["x-team"], headers["x-muster-id"], json.type, json.state, json.severity],
        ["/hook", "ops", json.id, "run.failure", "raised", "error"],
      );
      assert.equal(json.url, "https://muster.example.org/envoys/web-1");
    },
    cleared({ json }, raised) {
      assert.deepEqual([json.state, json.condition], ["cleared", raised.json.condition]);
    },
  },
  slack: {
    chat: true,
    settings: (url) => ({ webhook_url: `${url}/services/${KEY}` }),
    success: () => new Response("ok"),
    raised({ path, json: { text, mrkdwn, blocks: [header, section] } }) {
      assert.deepEqual([path, mrkdwn, section.text.type], [
        `/services/${KEY}`,
        false,
        "plain_text",
      ]);
      assert.match(text, SAYS);
      assert.ok(header.text.text.length <= 150 && section.text.text.length <= 3000);
    },
    cleared: ({ json }) => assert.equal(json.text, "Cleared: web-1 is well"),
  },
  teams: {
    chat: true,
    settings: (url) => ({ webhook_url: `${url}/workflows/1?sig=${KEY}` }),
    success: () => new Response(null, { status: 202 }),
    raised({ text, json: { type, attachments: [{ contentType, content }] } }) {
      assert.deepEqual([type, contentType], ["message", "application/vnd.microsoft.card.adaptive"]);
      assert.ok(content.body.every(({ type }) => type === "RichTextBlock") && text.length < 28_000);
      assert.match(content.body[0].inlines[0].text, SAYS);
    },
    cleared: ({ text }) => assert.match(text, /Cleared: web-1 is well/),
  },
  pagerduty: {
    chat: true,
    settings: (url) => ({ url, routing_key: KEY }),
    raised({ path, json: { routing_key, event_action, payload } }) {
      assert.deepEqual(
        [path, routing_key, event_action, payload.source, payload.severity],
        ["/v2/enqueue", KEY, "trigger", "web-1", "error"],
      );
      assert.match(payload.summary, SAYS);
    },
    cleared({ json }, { json: { dedup_key } }) {
      assert.deepEqual(json, { routing_key: KEY, event_action: "resolve", dedup_key });
    },
  },
  opsgenie: {
    chat: true,
    settings: (url) => ({ url, api_key: `${KEY}\n` }),
    raised({ path, headers, json }) {
      assert.deepEqual(
        [path, headers.authorization, json.priority, json.entity],
        ["/v2/alerts", `GenieKey ${KEY}`, "P2", "web-1"],
      );
      assert.ok(SAYS.test(json.message) && json.message.length <= 130);
    },
    cleared({ path }, { json }) {
      assert.equal(path, `/v2/alerts/${json.alias}/close?identifierType=alias`);
    },
  },
  connectwise: {
    chat: true,
    settings: (base_url) => ({
      ...{ base_url, company_id: "acme", public_key: "pub", private_key: KEY, client_id: "app" },
      ...{ board_id: 7, customer_id: 250 },
    }),
    success: () => Response.json({ id: 41 }, { status: 201 }),
    raised({ path, headers, json }) {
      assert.deepEqual(
        [path, headers.authorization, headers.clientid, json.board, json.company],
        ["/v4_6_release/apis/3.0/service/tickets", basic("acme+pub"), "app", { id: 7 }, {
          id: 250,
        }],
      );
      assert.ok(SAYS.test(json.summary) && json.summary.length <= 100);
    },
    cleared({ path, json }, raised) {
      assert.deepEqual([path, json.resolutionFlag], [`${raised.path}/41/notes`, true]);
    },
  },
  autotask: {
    chat: true,
    settings: (url) => ({
      base_url: `${url}/ATServicesRest/`,
      ...{ username: "api", secret: KEY, integration_code: "code", queue_id: 8 },
    }),
    success: () => Response.json({ itemId: 42 }),
    raised({ path, headers, json }) {
      assert.deepEqual(
        [path, headers.username, headers.secret, headers.apiintegrationcode, json.queueID],
        ["/atservicesrest/v1.0/Tickets", "api", KEY, "code", 8],
      );
      assert.ok(SAYS.test(json.title) && json.title.length <= 255);
    },
    cleared: ({ path }, raised) => assert.equal(path, `${raised.path}/42/Notes`),
  },
  splunk: {
    settings: (url) => ({ url: `${url}/services/collector`, token: KEY, index: "fleet" }),
    raised(request) {
      const [{ time, host, index, source, event }] = lines(request);
      assert.deepEqual(
        [request.path, request.headers.authorization, time * 1000, host, index, source],
        [
          "/services/collector/event",
          `Splunk ${KEY}`,
          Date.parse(event.time),
          "web-1",
          "fleet",
          "muster",
        ],
      );
    },
    cleared: (request) => assert.equal(lines(request)[0].event.state, "cleared"),
  },
  elasticsearch: {
    settings: (url) => ({ url, api_key: KEY }),
    success: () => Response.json({ items: [{ create: { status: 201 } }] }),
    raised(request) {
      const [{ path, headers, text }, [action, document]] = [request, lines(request)];
      assert.deepEqual(
        [path, headers.authorization, headers["content-type"], text.at(-1), document["@timestamp"]],
        ["/_bulk", `ApiKey ${KEY}`, "application/x-ndjson", "\n", document.time],
      );
      assert.deepEqual(action, { create: { _index: "muster-events", _id: document.id } });
    },
    cleared: (request) => assert.equal(lines(request)[1].state, "cleared"),
  },
  datadog: {
    settings: (url) => ({ url, api_key: KEY }),
    raised({ path, headers, json: [log] }) {
      assert.deepEqual(
        [path, headers["dd-api-key"], log.hostname, log.status, log.ddtags],
        ["/api/v2/logs", KEY, "web-1", "error", "event:run.failure,state:raised"],
      );
    },
    cleared: ({ json: [log] }) => assert.equal(log.message, "web-1 is well"),
  },
  loki: {
    settings: (url) => ({ url, tenant_id: "acme", username: "me", password: KEY }),
    success: () => new Response(null, { status: 204 }),
    raised({ path, headers, json: { streams: [{ stream, values: [[time, line]] }] } }) {
      assert.deepEqual(
        [path, headers.authorization, headers["x-scope-orgid"], stream.event, time],
        ["/loki/api/v1/push", basic("me"), "acme", "run.failure", "1893456000000000000"],
      );
      assert.match(JSON.parse(line).summary, SAYS);
    },
    cleared: ({ json }) => assert.equal(json.streams[0].stream.level, "info"),
  },
  servicenow: {
    settings: (instance) => ({ instance, username: "me", password: KEY }),
    success: () => Response.json({ result: { items: [{ operation: "UPDATE" }] } }),
    raised({ path, headers, json: { items: [{ className, values }] } }) {
      assert.deepEqual(
        [path, headers.authorization, className, values.name, values.ip_address],
        [
          "/api/now/identifyreconcile?sysparm_data_source=ImportSet",
          basic("me"),
          "cmdb_ci_server",
          "web-1",
          "192.0.2.1",
        ],
      );
    },
    cleared: ({ json }) => assert.equal(json.items[0].values.operational_status, "1"),
    tested: ([{ path }]) => assert.match(path, /identifyreconcile\/query\?/),
  },
};

Deno.test("every integration has a case", () => {
  assert.deepEqual(Object.keys(CASES), Object.keys(VENDORS));
});

for (
  const [type, { settings, success = () => Response.json({}), ...own }] of Object.entries(CASES)
) {
  Deno.test(`${type} keeps the contract of an integration`, async () => {
    using scratch = new Scratch();
    await using vendor = standIn(success);
    await using outbox = startOutbox(scratch, {
      integrations: { it: { type, events: "run.failure", ...settings(vendor.url) } },
    });
    const [envoy] = outbox.enrol("web-1");
    const failure = {
      ...{ type: "run.failure", key: "1", envoy, summary: `web-1 failed ${HOSTILE.repeat(50)}` },
      details: { error: HOSTILE.repeat(1000), errors: Array(1000).fill(HOSTILE.repeat(100)) },
    };

    outbox.raise(failure, failure);
    await outbox.untilSent("it");
    outbox.clear({ ...failure, summary: "web-1 is well" });
    await outbox.untilSent("it");
    const [raised, cleared, ...others] = vendor.requests.splice(0);
    assert.deepEqual([others, (await outbox.target("it")).failed], [[], 0]);
    own.raised(raised);
    own.cleared(cleared, raised);
    assert.equal(raised.headers["x-injected"], undefined);
    assert.doesNotMatch(raised.text, /\\u001b/);
    if (own.chat) assert.doesNotMatch(raised.text, /<[!@]|@\w|<at>/);

    assert.equal((await outbox.api.testNotificationTarget({ name: "it" })).error, "");
    own.tested?.(vendor.requests);
    assert.ok(vendor.requests.splice(0).length > 0);

    // A passing fault is retried, with the same content.
    vendor.answer = () =>
      vendor.requests.length < 3 ? new Response("", { status: 503 }) : success();
    outbox.emit(failure);
    await outbox.untilSent("it", 10);
    assert.equal(vendor.requests.length, 3);
    assert.equal(vendor.requests[0].text, vendor.requests[2].text);

    // A refusal is final, and what it echoes of the credentials is not kept.
    vendor.answer = ({ path, headers }) =>
      new Response(`no: ${path} ${type === "slack" ? "" : headers.authorization ?? KEY}`, {
        status: 401,
      });
    if (type === "teams") vendor.answer = ({ path }) => new Response(path, { status: 401 });
    outbox.emit(failure);
    const target = await outbox.untilTarget("it", ({ failed }) => failed === 1);
    assert.match(target.last_error, /answered 401/);
    const shown = JSON.stringify([target, await outbox.api.listDeliveries()]);
    assert.ok(!shown.includes(KEY) && !/Basic \w/.test(shown), target.last_error);
  });
}

Deno.test("a burst is one incident, which is resolved when its last host recovers", async () => {
  using scratch = new Scratch();
  await using vendor = standIn();
  await using outbox = startOutbox(scratch, {
    integrations: { pagerduty: CASES.pagerduty.settings(vendor.url) },
    notifications: { burst_window: "1s" },
  });
  const [last, ...most] = Array.from({ length: 50 }, (_, at) => (
    { type: "security.malware", key: `${at}`, summary: `malware on web-${at}` }
  ));
  const actions = () => vendor.requests.map(({ json }) => [json.event_action, json.dedup_key]);
  outbox.raise(last, ...most);
  await outbox.untilSent("pagerduty");
  const [[, key]] = actions();
  assert.equal(vendor.requests[0].json.payload.summary, "50 × security.malware");
  outbox.pass(1000);
  outbox.clear(...most);
  await outbox.untilSent("pagerduty");
  assert.deepEqual(actions(), [["trigger", key]]);
  outbox.pass(1000);
  outbox.clear(last);
  await outbox.untilSent("pagerduty");
  assert.deepEqual(actions(), [["trigger", key], ["resolve", key]]);
});

Deno.test("a refusal inside a 200 is not taken for a delivery", async () => {
  const bulk = (status) => ({ items: [{ create: { status, error: { reason: "because" } } }] });
  for (
    const [type, answer, error] of [
      ["elasticsearch", bulk(409), /^$/],
      ["elasticsearch", bulk(400), /refused 1 of 1: because/],
      ["elasticsearch", {}, /not that of the bulk API/],
      ["servicenow", { result: { items: [{ errors: [{ message: "no class" }] }] } }, /no class/],
      ["connectwise", {}, /names no ticket/],
    ]
  ) {
    using scratch = new Scratch();
    await using vendor = standIn(() => Response.json(answer));
    const integrations = { [type]: CASES[type].settings(vendor.url) };
    await using outbox = startOutbox(scratch, { integrations });
    assert.match((await outbox.api.testNotificationTarget({ name: type })).error, error);
  }
});

Deno.test("a mistake in the settings of mail or an integration is named", () => {
  const smtp = { host: "relay", from: "a@example.org", recipients: "b@example.org" };
  const url = "http://127.0.0.1:1";
  for (
    const [given, message] of [
      [{ integrations: { slak: {} } }, /"integrations.slak" must have a known type.*"slack"/],
      [{ integrations: { slack: {} } }, /"integrations.slack.webhook_url" is required/],
      [{ integrations: { slack: { webhok_url: url } } }, /not a setting of slack.*"webhook_url"/],
      [{ integrations: { slack: { webhook_url: "hooks/KEY" } } }, /https URL$/m],
      [{ integrations: { mail: { type: "webhook", url } } }, /not "mail"/],
      [{ integrations: { webhook: { url, events: ["run.failed"] } } }, /events\[0\]" must be/],
      [{ integrations: { webhook: { url, headers: { a: "b\r\nc: d" } } } }, /one line of ASCII/],
      [{ integrations: { loki: { url, username: "me" } } }, /both a username and a password/],
      [{ smtp: { host: "relay" } }, /"smtp.from" is required/],
      [{ smtp: { ...smtp, username: "me" } }, /must go with smtp.password/],
      [{ smtp: { ...smtp, tls: false, ca_file: "ca.pem" } }, /must go with smtp.tls/],
      [{ smtp: { ...smtp, recipients: [] } }, /must go with smtp.recipients/],
      [{ smtp: { ...smtp, recipients: "a@b.org, c@d.org" } }, /must be one mail address/],
      [{ smtp: { ...smtp, events: { run_failure: false } } }, /Did you mean "run.failure"/],
      [
        { smtp: { ...smtp, digest: { events: "run.success" } } },
        /must go with smtp.digest.interval/,
      ],
    ]
  ) assert.throws(() => settingsFrom(given), message);

  const { integrations, smtp: { port, tls, events } } = settingsFrom({
    smtp: { ...smtp, events: { "run.success": "off" } },
    integrations: { slack: { enabled: "no" }, teams: null },
  });
  assert.deepEqual([integrations, port, tls], [[], 587, true]);
  assert.deepEqual([events["run.success"].enabled, events["run.failure"].enabled], [false, true]);
});
