/** One contract for every provider, opposite a scripted server. No real model is asked. */
import { z } from "zod/v4";
import { PROVIDERS } from "../src/contract/assistant.ts";
import { describeError } from "../src/lib/errors.ts";
import { boundedJson } from "../src/server/features/assistant/bounded.ts";
import { Model } from "../src/server/features/assistant/model.ts";
import { conversation } from "../src/server/features/assistant/prompt.ts";
import { assert, until } from "./support/mod.ts";
import { settingsFrom } from "./support/outbox.ts";
import { scriptedModel } from "./support/scripted_model.ts";

const KEY = "sk-never-shown";
const echo = {
  name: "echo",
  description: "Says it back",
  input: z.object({ word: z.string() }),
  call: ({ word }) => Promise.resolve(`you said ${word}`),
};

for (const provider of PROVIDERS) {
  Deno.test(`the provider ${provider}`, async (t) => {
    await using server = scriptedModel();
    const { ai } = settingsFrom({
      ai: {
        enabled: true,
        provider,
        model: "m",
        api_key: KEY,
        base_url: server.url,
        max_tokens: 99,
      },
    });
    const stream = (signal = new AbortController().signal) =>
      new Model(".", ai).stream({
        ...{ instructions: "Be brief", messages: [{ role: "user", content: "Hello" }] },
        ...{ tools: [echo], rounds: 3, signal },
      });
    const play = (...replies) => (server.play(...replies), Array.fromAsync(stream()));
    const fails = (parts, pattern) =>
      assert.rejects(parts, (error) => {
        assert.match(describeError(error), pattern);
        return error.status === 503;
      });

    await t.step("streams tool calls and text", async () => {
      const calls = [["echo", { word: "the first of two" }], ["echo", { word: "größe" }]];
      const parts = await play({ calls }, { text: "It said them back." });
      assert.deepEqual(parts.filter(({ type }) => type !== "text"), [
        { type: "tool", name: "echo" },
        { type: "tool", name: "echo" },
        { type: "reply", tokens: 10, ending: "tools" },
        { type: "reply", tokens: 10, ending: "done" },
      ]);
      assert.deepEqual(parts.flatMap(({ text }) => text ?? []), ["It said", " them b", "ack."]);
      assert.deepEqual(server.results(), ["you said the first of two", "you said größe"]);
      const [{ headers, json, text }] = server.requests;
      assert.equal(headers["x-api-key"] ?? headers.authorization.replace("Bearer ", ""), KEY);
      assert.deepEqual([json.model, json.max_tokens, json.stream], ["m", 99, true]);
      assert.ok(text.includes("Be brief") && server.offered().includes("echo"));
    });

    await t.step("stops a model that never stops calling, and tells of a cut reply", async () => {
      assert.equal((await play({ calls: [["echo", { word: "a" }]] })).at(-1).ending, "tools");
      assert.equal(server.requests.length, 3);
      assert.equal((await play({ text: "and so", length: true })).at(-1).ending, "length");
    });

    await t.step("waits out a 429, but not for ever", async () => {
      assert.equal((await play({ status: 429 }, { text: "now" }))[0].text, "now");
      await fails(play({ status: 429, message: "slow down" }), /is limiting requests: slow down/);
      assert.equal(server.requests.length, 3);
    });

    await t.step("names a refusal, without the key", async () => {
      await fails(play({ status: 401, message: `bad ${KEY}` }), /401: bad \*+\. Check ai.api_key/);
    });

    await t.step("does not take a broken stream for an answer", async () => {
      await fails(play({ text: "half of", cut: true }), /broke off/);
      await fails(play({ text: "half of", garbled: true }), /broke off/);
      await fails(play({ calls: [["echo", { word: "a" }]], cut: true }), /broke off/);
    });

    await t.step("hangs up when it is cancelled", async () => {
      const stop = new AbortController();
      server.play({ text: "wait", hang: true });
      await assert.rejects(async () => {
        for await (const _ of stream(stop.signal)) stop.abort(new Error("left"));
      }, /left/);
      await until("the provider sees that", () => server.requests[0].left);
    });
  });
}

Deno.test("the assistant's settings have their defaults, and say what a provider lacks", () => {
  const { enabled, provider, max_tokens, context_mode } = settingsFrom({}).ai;
  assert.deepEqual([enabled, provider, max_tokens, context_mode], [false, "ollama", 4096, "auto"]);
  const on = (provider) => () => settingsFrom({ ai: { enabled: true, provider } });
  assert.throws(on("compatible"), /"ai.base_url" is required/);
  assert.throws(on("anthropic"), /"ai.api_key" is required/);
});

Deno.test("a tool's result is bounded, stays JSON, and says what it left out", () => {
  const host = { name: "x".repeat(10_000), tags: Array(300).fill("tag") };
  const packages = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`p${at}`, "1"]));
  const json = boundedJson({ hosts: Array(50_000).fill(host), packages, total: 50_000 }, 12_000);
  const { hosts, total, packages: kept } = JSON.parse(json);
  assert.ok(json.length <= 12_000);
  assert.deepEqual([hosts.at(-1), total], [`[${50_001 - hosts.length} more]`, 50_000]);
  assert.equal(kept["[left out]"], "4975 more");
  assert.equal(boundedJson({ a: [1, null] }, 100), '{"a":[1,null]}');
});

Deno.test("a long history loses its oldest turns, and starts with the user's", () => {
  const history = Array.from({ length: 100 }, (_, at) => (
    { role: at % 2 ? "assistant" : "user", content: `${at}`.padEnd(10_000, ".") }
  ));
  const kept = conversation([...history, { role: "user", content: " " }], "last");
  assert.deepEqual(kept.map(({ content }) => content.slice(0, 2)), ["96", "97", "98", "99", "la"]);
  assert.equal(conversation([{ role: "assistant", content: "Hello" }], "last").length, 1);
});
