import { call } from "../src/client/call.ts";
import { api } from "../src/contract/api.ts";
import { askForEvents } from "../src/contract/assistant.ts";
import { TOOLS } from "../src/server/features/assistant/tools.ts";
import { accessible, browse, follow, press, sees, typeSignIn } from "./support/browser.ts";
import { assert, exits, lacks, signedIn, startFleet, treeOf, until } from "./support/mod.ts";
import { scriptedModel } from "./support/scripted_model.ts";
import { standIn } from "./support/stand_in.ts";

const [SECRET, KEY] = ["hunter2-of-the-database", "sk-of-the-provider"];
const TREE = treeOf([
  { name: "password", type: "file", path: "$HOST/password", content: "secret:db/password" },
  { name: "disk", type: "assert", that: 'hostname != "web-2"', message: "the disk is full" },
]);

Deno.test("the assistant's tools only read", () => {
  const routes = new Set(TOOLS.flatMap(({ routes }) => routes));
  assert.deepEqual([...routes].filter((name) => api[name].method !== "GET"), ["liveQuery"]);
  assert.deepEqual([...routes].filter((name) => /secret|token|db\//.test(api[name].path)), []);
});

Deno.test("the assistant", async (t) => {
  await using model = scriptedModel();
  await using fleet = await startFleet({ envoys: ["web-1", "web-2"] });
  const { server } = fleet;
  await fleet.api.setSecret({ path: "db/password", value: SECRET });
  await fleet.api.setSecret({ path: "server/ai", value: KEY });
  await fleet.publish(TREE);
  await fleet.untilCurrent();
  await signedIn(server, "ann", "admin");
  const operator = await signedIn(server, "olga", "operator");
  const restartWith = async (ai) => {
    await server.stop();
    const usual = { enabled: true, base_url: model.url, api_key: "secret:server/ai" };
    server.configure({ ai: { ...usual, ...ai } });
    await server.start();
  };
  const events = (question, signal) => call(server.connection, askForEvents, { question, signal });
  const results = () => model.results().map((text) => JSON.parse(text));

  await t.step("says that it is off", async () => {
    await assert.rejects(fleet.api.ask({ question: "?" }), { status: 503, message: /turned off/ });
    await exits(server.cli(["ask", "well?"]), 1, /turned off.*ai.enabled/s);
    await exits(server.cli(["ask", "--status"]), 0, /Assistant +off/);
  });

  await restartWith({ provider: "anthropic" });
  await until(
    "the envoys are back",
    async () => (await fleet.api.listEnvoys()).envoys.every(({ connected }) => connected),
  );

  await until("they have reported their traits", async () => {
    const { count } = await fleet.api.getInventory({
      where: [`kernel.release=${Deno.osRelease()}`],
    });
    return count === 2;
  });

  await t.step("looks up real data from real envoys, and streams its answer", async () => {
    model.play(
      { text: "Let me look.", calls: [["find_envoys", { status: "degraded" }]] },
      {
        calls: [
          ["get_envoy", { hostname: "web-2" }],
          ["live_query", { target: "web-*", path: "kernel.release" }],
          ["count_trait", { path: "kernel.release" }],
        ],
      },
      { text: "web-2 has a full disk." },
    );
    const items = await Array.fromAsync(await events("What is wrong?"));
    const [found, host, live, counted] = results();
    assert.deepEqual([found.total, found.envoys[0].hostname], [1, "web-2"]);
    assert.match(host.runs[0].eventful[0].error, /the disk is full/);
    assert.deepEqual(live.responded.map(({ value }) => value), Array(2).fill(Deno.osRelease()));
    assert.deepEqual(counted.values, [
      { value: Deno.osRelease(), count: 2, examples: ["web-1", "web-2"] },
    ]);

    const tools_used = ["find_envoys", "get_envoy", "live_query", "count_trait"];
    assert.deepEqual(items[0], { type: "status", status: "thinking", tools_called: [] });
    assert.deepEqual(items.findLast(({ type }) => type === "status").tools_called, tools_used);
    assert.equal(items.map(({ text }) => text).join(""), "Let me look.\n\nweb-2 has a full disk.");
    assert.deepEqual(items.at(-1), { type: "done", tools_used, tokens_used: 30 });
    const [entry] = (await fleet.api.listAudit({ type: "assistant.ask" })).events;
    assert.deepEqual([entry.summary, JSON.parse(entry.payload).tools], [
      "What is wrong?",
      tools_used,
    ]);
  });

  await t.step("answers as JSON, with history and a host in view", async () => {
    model.play({ text: "Yes." });
    const history = [{ role: "user", content: "Earlier" }, { role: "assistant", content: "Reply" }];
    assert.deepEqual(
      await fleet.api.ask({ question: "And now?", history, context: { envoy: "WEB-1" } }),
      { answer: "Yes.", tools_used: [], tokens_used: 10 },
    );
    assert.match(model.requests[0].text, /at the host web-1.*Earlier.*Reply.*And now\?/s);
    await assert.rejects(fleet.api.ask({ question: "?", context: { envoy: "web-9" } }), {
      status: 404,
    });
    await assert.rejects(fleet.api.ask({ question: " " }), { status: 400 });
  });

  await t.step("gives the audit log only to a caller who may read it", async () => {
    const script = [{ calls: [["list_audit", { limit: 50 }]] }, { text: "So." }];
    model.play(...script);
    assert.deepEqual((await fleet.api.ask({ question: "Who?" })).tools_used, ["list_audit"]);
    assert.ok(results()[0].events.some(({ event_type }) => event_type === "secret.set"));
    model.play(...script);
    assert.deepEqual((await operator.api.ask({ question: "Who?" })).tools_used, []);
    assert.ok(model.offered().includes("get_envoy") && !model.offered().includes("list_audit"));
    assert.doesNotMatch(model.requests.at(-1).text, /secret\.set|event_type/);
  });

  await t.step("has tools that all work, and shows the model no secret", async () => {
    const command = `echo ${SECRET} ${KEY}; yes | head -c 500000`;
    const { id } = await fleet.api.dispatchTask({ target: "web-1", command });
    await fleet.untilTaskEnds(id);
    const inputs = {
      get_envoy: { hostname: "web-1" },
      get_traits: { hostname: "web-1" },
      count_trait: { path: "os.family" },
      live_query: { target: "web-1", path: "os.family" },
      get_publish: { id: (await fleet.api.listPublishes()).publishes[0].id },
      trace_config: { hostname: "web-1" },
      get_task: { id },
      risk: { hostname: "web-1" },
    };
    model.play({ calls: TOOLS.map(({ name }) => [name, inputs[name]]) }, { text: "Seen." });
    const { tools_used } = await fleet.api.ask({ question: `Is it ${SECRET}?` });
    assert.equal(tools_used.length, TOOLS.length);
    assert.deepEqual(results().filter(({ error }) => error), []);
    assert.ok(model.results().every(({ length }) => length <= 12_000));
    const { text } = model.requests.at(-1);
    assert.ok(
      text.includes("echo ******** ********") && !text.includes(SECRET) && !text.includes(KEY),
    );
  });

  await t.step("tells the model of a wrong call, and bounds the loop", async () => {
    const calls = [["get_envoy"], ["get_envoy", { hostname: "wbe-1" }], ["count_trait", {
      path: "os",
    }]];
    model.play({ calls });
    const { answer } = await fleet.api.ask({ question: "Go on" });
    assert.match(answer, /Stopped after 8 rounds/);
    assert.equal(model.requests.length, 8);
    const errors = results().map(({ error }) => error);
    assert.match(errors.join("\n"), /^"hostname" is required\n.*"web-1".*\nos is not one value/);
    assert.match(errors.at(-1), /no more calls/);
  });

  await t.step("hangs up on the provider when the client leaves", async () => {
    const streaming = async (signal) => Array.fromAsync(await events("Wait", signal));
    for (const ask of [streaming, (signal) => fleet.api.ask({ question: "Wait", signal })]) {
      model.play({ text: "Well", hang: true });
      const leave = new AbortController();
      const asked = ask(leave.signal).catch(() => {});
      await until("the provider is asked", () => model.requests.length > 0);
      leave.abort();
      await asked;
      await until("the provider is left", () => model.requests[0].left);
    }
  });

  await t.step("answers only so many at once", async () => {
    model.play({ text: "Well", hang: true });
    const leave = new AbortController();
    const ask = () => fleet.api.ask({ question: "Wait", signal: leave.signal });
    const asked = Promise.allSettled(Array.from({ length: 8 }, ask));
    await until("the provider is asked", () => model.requests.length === 8);
    await assert.rejects(ask(), { status: 429 });
    leave.abort();
    await asked;
    await until("the provider is left", () => model.requests.every(({ left }) => left));
  });

  await t.step("is a command, which prints no escape and fails when the stream does", async () => {
    model.play({ text: "One\x1b[2J\n\nTwo" });
    assert.equal(
      (await exits(server.cli(["ask", "how", "many?"]), 0)).stdout,
      "One\\x1b[2J\n\nTwo\n",
    );
    const { stdout } = await exits(server.cli(["ask", "--json"], { stdin: "Piped?" }), 0);
    assert.equal(JSON.parse(stdout).tokens_used, 10);
    model.play({ text: "Half", cut: true });
    await exits(server.cli(["ask", "?"]), 1, /^Half\n.*broke off its answer/s);
    await assert.rejects(fleet.api.ask({ question: "?" }), { status: 503, message: /broke off/ });
  });

  await t.step({
    name: "renders answers safely in the console",
    ignore: lacks("chromium"),
    async fn() {
      await using browser = await browse(server.url);
      const page = await browser.open();
      await page.goto("/envoys/web-2");
      await typeSignIn(page, "olga", "correct horse");
      await follow(page, "Ask the assistant");
      const ask = async (question) => {
        await page.getByLabel("Question").fill(question);
        await press(page, "Send");
      };
      const text = "# Cause\n\nThe **disk** <img src=x onerror=alert(1)> ![a](/a?b) [b](/c) " +
        "<javascript:alert(1)>\n\n| Host | Runs |\n|---|--:|\n| web-2 | 3 |\n\n```banner\nx\n```";
      model.play({ calls: [["get_envoy", { hostname: "web-2" }]] }, { text });
      await ask("Why <b>not</b>?");
      await page.locator(".answer strong").waitFor();
      await sees(page, "Looked at: get_envoy");
      assert.equal(await page.locator(".exchange :is(img, a, b, h1, [style], .banner)").count(), 0);
      assert.match(model.requests[0].text, /at the host web-2/);
      await accessible(page);

      model.play({ text: "Still writing", hang: true });
      await ask("And then?");
      await sees(page, "Still writing");
      assert.match(model.requests[0].text, /Why <b>not.*# Cause.*And then/s);
      await press(page, "Stop answering");
      await until("the provider is left", () => model.requests[0].left);
      model.play({ status: 401 });
      await press(page, "Send");
      await sees(page, "Check ai.api_key");
      assert.deepEqual(browser.errors, []);
    },
  });

  await t.step("hands the fleet to a model in prefetch mode", async () => {
    await restartWith({ provider: "openai", context_mode: "prefetch" });
    model.play({ text: "A disk." });
    const { tools_used } = await operator.api.ask({ question: "What ails web-2?" });
    assert.ok(tools_used.includes("fleet_summary") && tools_used.includes("get_envoy"));
    assert.deepEqual(model.offered(), []);
    assert.match(model.requests[0].text, /the disk is full.*What ails web-2/s);
  });

  const refusal = { status: 400, message: "tiny does not support tools" };
  await t.step("falls back on that in auto mode, for a model without tools", async () => {
    await restartWith({ provider: "ollama" });
    model.play(refusal, { text: "Two." });
    assert.equal((await fleet.api.ask({ question: "How many?" })).answer, "Two.");
    await fleet.api.ask({ question: "Again?" });
    assert.deepEqual(model.requests.map(({ json }) => Boolean(json.tools)), [true, false, false]);
  });

  await t.step("does not in tools mode, and says when the provider is down", async () => {
    await restartWith({ provider: "compatible", model: "m", context_mode: "tools" });
    model.play(refusal);
    await exits(server.cli(["ask", "?"]), 1, /does not support tools.*context_mode to prefetch/s);

    // The near end of a connection is a port at which nothing listens, and which nobody can take.
    using held = await Deno.connect({ hostname: "127.0.0.1", port: +new URL(model.url).port });
    const base_url = `http://127.0.0.1:${held.localAddr.port}`;
    await restartWith({ provider: "compatible", model: "m", base_url });
    const { type, message } = (await Array.fromAsync(await events("?"))).at(-1);
    assert.equal(type, "error");
    assert.ok(message.includes(`(compatible at ${base_url}) cannot be reached`), message);
    assert.ok(
      server.process.stderr.trim().split("\n").every((line) => line.startsWith("{")),
      server.process.stderr,
    );
  });

  await t.step("trusts the authority in ai.ca_file", async () => {
    const tls = { cert: server.read("tls/cert"), key: server.read("tls/key") };
    await using secure = scriptedModel(tls);
    secure.play({ text: "Trusted." });
    await restartWith({ base_url: secure.url, ca_file: "tls/ca" });
    assert.equal((await fleet.api.ask({ question: "?" })).answer, "Trusted.");
  });

  await t.step("gives up on a provider that is too slow", async () => {
    await using silent = standIn((seen) => silent.hang(seen));
    await restartWith({ base_url: silent.url, timeout: "100ms" });
    await assert.rejects(fleet.api.ask({ question: "?" }), { status: 503, message: /ai.timeout/ });
  });
});
