import { existsSync } from "node:fs";
import { Masker } from "../src/lib/masker.ts";
import { parseYaml } from "../src/lib/yaml.ts";
import { RESOURCE_TYPES } from "../src/policy/resources/mod.ts";
import { readCrate } from "../src/server/features/assistant/retraction/crate.ts";
import { draft, keepersIn } from "../src/server/features/assistant/retraction/draft.ts";
import { assert, auditTypes, exits, startFleet } from "./support/mod.ts";
import { scriptedModel } from "./support/scripted_model.ts";

const read = (text) =>
  JSON.parse(JSON.stringify(parseYaml("x", new TextEncoder().encode(text)).value));
const says = (...resources) =>
  `<think>{hm}</think>\n\`\`\`json\n${JSON.stringify({ resources })}\n\`\`\``;

/** Drafts in this process, with a model that says `text`. */
async function drafted(content, { text = says(), staying = [] } = {}) {
  const asked = [];
  const model = {
    async *stream({ messages }) {
      asked.push(messages[0].content);
      if (text instanceof Error) throw text;
      yield { type: "text", text };
    },
  };
  const crate = await readCrate(
    "app",
    typeof content === "string" ? content : JSON.stringify(content),
  );
  const result = await draft(crate, keepersIn(staying), { model, masker: new Masker(["hunter2"]) });
  return { ...result, ...read(result.retract_yaml), asked: asked.join("\n") };
}

Deno.test("every type is undone by a valid rule, leaves nothing, or goes to the model", async () => {
  const kinds = { rule: [], nothing: [], model: [] };
  for (const { name, example } of RESOURCE_TYPES.values()) {
    const content = `resources:\n  - name: it\n    type: ${name}\n${
      example.replace(/^/gm, "    ")
    }`;
    const { resources, warnings, asked } = await drafted(content);
    kinds[asked ? "model" : resources.length > 0 ? "rule" : "nothing"].push(name);
    if (asked) continue;
    assert.deepEqual(warnings.filter(({ confidence }) => confidence !== "certain"), [], name);
    assert.ok(
      resources.every(({ state }) => state === (name === "service" ? "stopped" : "absent")),
    );
  }
  assert.deepEqual(kinds.nothing.sort(), ["assert", "reboot", "wait_for"]);
  assert.deepEqual(
    kinds.model.sort(),
    ["custom", "directory", "exec", "hostname", "ini", "json", "line", "timezone", "yaml"],
  );
});

Deno.test("a draft runs backwards, on the same items, with only the vars that it needs", async () => {
  const { vars, resources, retract_yaml, asked } = await drafted(`
vars: { sites: [a, b], root: "/srv/{{ vars.v }}", v: 1.10, password: "secret:db/password" }
resources:
  - { name: service, type: service, service: app, state: running, enabled: yes }
  - { name: package, type: package, package: [app, lib] }
  - name: site
    type: file
    for_each: vars.sites
    when: traits.os.family == "debian"
    path: "{{ vars.root }}/{{ item }}"
    template: gone.conf
    depends_on: package
    notify: service
`);
  assert.deepEqual(resources, [
    { name: "service", type: "service", service: "app", state: "stopped", enabled: false },
    {
      ...{ name: "site", type: "file", path: "{{ vars.root }}/{{ item }}", state: "absent" },
      ...{ when: 'traits.os.family == "debian"', for_each: "vars.sites" },
    },
    { name: "package", type: "package", package: ["app", "lib"], state: "absent" },
  ]);
  assert.deepEqual([Object.keys(vars).sort(), asked], [["root", "sites", "v"], ""]);
  assert.match(retract_yaml, /^ {2}v: 1\.10$/m);
});

Deno.test("what was only adjusted, is still managed or is secret is not removed", async () => {
  const other = await readCrate(
    "base",
    "resources: [{ name: tools, type: package, package: curl }]",
  );
  const { resources, warnings, asked } = await drafted({
    resources: [
      { name: "shadow", type: "file", path: "/etc/shadow", mode: "0600" },
      { name: "tools", type: "package", package: ["jq", "curl"] },
      { name: "gone", type: "package", package: "telnet", state: "absent" },
      { name: "named", type: "ini", path: "/a", key: "k", value: "secret:db/password" },
      { name: "spelt", type: "exec", command: "login hunter2", creates: "/b" },
    ],
  }, { staying: [other], text: new Error("the provider is down") });
  assert.deepEqual([resources, asked.match(/name: \w+/g)], [[], ["name: shadow"]]);
  assert.deepEqual(warnings.map(({ resource, message }) => `${resource}: ${message}`), [
    "spelt: Not undone: it is sensitive, so the model was not shown it",
    "named: Not undone: it is sensitive, so the model was not shown it",
    "gone: Not undone: what it removed cannot be brought back",
    "tools: Not undone: base/tools still manages it",
    "shadow: Not undone: the provider is down",
  ]);
});

Deno.test("what the model proposes is checked", async () => {
  const content = {
    vars: { key: "secret:db/key" },
    resources: [{ name: "seed", type: "exec", command: "seed", creates: "/a" }],
  };
  const offer = (step, more) =>
    says({
      resource: "seed",
      confidence: "high",
      reason: "So.\n- type: exec",
      undo: [step],
      ...more,
    });
  const exec = { type: "exec", command: "unseed", only_if: "test -e /a" };
  const good = await drafted(content, { text: offer(exec) });
  assert.deepEqual(good.resources, [{ name: "seed", ...exec }]);
  assert.equal(good.warnings[0].confidence, "high");

  for (
    const [text, message] of [
      ["I would rather not.", /no answer about it/],
      [offer(exec, { confidence: "certain" }), /no answer about it/],
      [offer(exec, { undo: [] }), /proposes nothing/],
      [offer({ type: "folder" }), /unknown resource type/],
      [offer({ type: "file", pth: "/a" }), /unknown key "pth"/],
      [offer({ type: "exec", command: "unseed" }), /runs at every converge/],
      [offer({ ...exec, command: "rm -rf /" }), /refused/],
      [offer({ type: "directory", path: "/etc", state: "absent" }), /refused/],
      [offer({ ...exec, command: "echo {{ nonsense" }), /refused/],
      [offer({ type: "file", path: "/a", content: "secret:db/password" }), /names a secret/],
      [offer({ ...exec, notify: "other/thing" }), /may not set notify/],
      [offer({ ...exec, cwd: { "!": "spelled", text: "/\nx: y" } }), /uses the key/],
      [offer({ ...exec, command: "send {{ vars.key }}" }), /var that names a secret/],
      [offer({ type: "reboot" }), /may not use reboot/],
    ]
  ) {
    const { resources, warnings: [warning] } = await drafted(content, { text });
    assert.deepEqual([resources, warning.confidence], [[], "none"], text);
    assert.match(warning.message, message);
  }
});

Deno.test("retraction", async (t) => {
  const hosts = (...crates) => ({
    "hosts/all.yaml": JSON.stringify({
      envoys: [{ match: "web-1", configcrates: crates }, { match: "*" }],
    }),
  });
  const resources = [
    { name: "motd", type: "file", path: "$HOST/motd", content: "hello" },
    { name: "seed", type: "exec", command: "touch $HOST/seeded", creates: "$HOST/seeded" },
  ];
  const tree = { ...hosts("app"), "configcrates/app.yaml": JSON.stringify({ resources }) };
  await using model = scriptedModel();
  const ai = { enabled: true, base_url: model.url };
  await using fleet = await startFleet({ settings: { ai } });
  const { server } = fleet;
  const folder = fleet.writeTree(tree);
  const publish = (...flags) => server.cli(["config", "publish", folder, "--wait", ...flags]);
  const path = (name) => `${folder}/${name}`;

  await t.step("is refused with a reason unless both settings are on", async () => {
    assert.deepEqual(await fleet.api.retractConfigcrates({ configcrates: [] }), {
      enabled: false,
      reason: "retraction needs publish.retraction to be true",
    });
    await server.restartWith({ publish: { retraction: true } });
    await exits(server.cli(["config", "retract", "app"]), 1, /needs ai.enabled to be true/);
    await server.restartWith({ ai, publish: { retraction: true } });
  });

  for (const name of ["web-1", "web-2"]) await (await fleet.enroll(name)).start();

  await t.step(
    "is offered by a publish that removes a configcrate, and not published",
    async () => {
      await exits(publish(), 0);
      await fleet.untilCurrent();
      Deno.mkdirSync(path("configcrates/old"));
      Deno.renameSync(path("configcrates/app.yaml"), path("configcrates/old/app.yml"));
      assert.doesNotMatch((await exits(publish(), 0)).stdout, /draft/, "a move is no removal");

      const undo = [{
        type: "file",
        path: fleet.hostPath("{{ hostname }}", "seeded"),
        state: "absent",
      }];
      model.play({
        text: says({ resource: "seed", confidence: "medium", reason: "It made it.", undo }),
      });
      Deno.removeSync(path("configcrates/old/app.yml"));
      Deno.writeTextFileSync(path("hosts/all.yaml"), hosts()["hosts/all.yaml"]);
      await exits(publish(), 0, /app ran on 1 host: web-1\..*seed +exec +medium +Proposed by/s);
      assert.doesNotMatch(model.requests[0].json.messages.at(-1).content, /motd/);
      assert.equal((await fleet.api.configStatus()).files, 1);
      assert.equal(fleet.read("web-1", "motd"), "hello");
      assert.ok((await auditTypes(server)).includes("config.retract"));
    },
  );

  await t.step("can be asked for later, by name", async () => {
    const { stdout } = await exits(server.cli(["config", "retract", "app", "--json"]), 0);
    const [{ retract_yaml, envoys }] = JSON.parse(stdout).results;
    assert.equal(retract_yaml, Deno.readTextFileSync(path(".retractions/retract-app.yaml")));
    assert.deepEqual(envoys.map(({ hostname }) => hostname), ["web-1"]);
    await exits(server.cli(["config", "retract", "nope"]), 1, /no configcrate "nope"/);
    const configcrates = [{ name: "bad", content: "resources:\n  - { name: a, type: fiel }" }];
    await assert.rejects(fleet.api.retractConfigcrates({ configcrates }), {
      status: 400,
      message: /bad.yaml:2:.*Did you mean "file"/,
    });
  });

  await t.step("cleans the host, once an operator publishes it", async () => {
    Deno.renameSync(path(".retractions/retract-app.yaml"), path("configcrates/retract-app.yaml"));
    Deno.writeTextFileSync(path("hosts/all.yaml"), hosts("retract-app")["hosts/all.yaml"]);
    await exits(publish(), 0);
    await fleet.untilCurrent();
    assert.ok(!["motd", "seeded"].some((name) => existsSync(fleet.hostPath("web-1", name))));
  });
});
