import { assertLines, loadFrom } from "../../tests/support/memory_tree.ts";
import { assert } from "../../tests/support/mod.ts";
import { resolvePolicy } from "./resolve.ts";
import { SecretUses } from "./secret_uses.ts";

const VARS = {
  db: { user: "app", password: "secret:db", port: 5432 },
  url: "db://{{ vars.db.user }}:{{ vars.db.password }}",
  loop: "{{ vars.loop }}",
  by_env: { a: "secret:a", b: "secret:b" },
  sites: [{ name: "shop", key: "secret:shop" }],
  which: "a",
};

async function marked(resource, more = {}) {
  const { tree } = await loadFrom({
    "hosts/all.yaml": { envoys: [{ match: "*", configcrates: ["app"], vars: VARS }] },
    "configcrates/app.yaml": {
      resources: [{ name: "it", type: "file", path: "/it", ...resource }],
    },
    ...more,
  });
  return new SecretUses().mark(resolvePolicy(tree, tree.blocks[0]));
}

Deno.test("a host is given just the secrets that its resources can reach", async () => {
  const cases = [
    [{ content: "the vars say secret:db, in prose" }, []],
    [{
      content:
        "{{ vars.db.user }}:{{ vars.db['port'] }} {{ vars.loop }} {{ vars.none | default: 1 }}",
    }, []],
    [{ content: "{% raw %}{{ vars.url }}{% endraw %}" }, []],
    [{ content: "secret:direct" }, ["direct"]],
    [{ content: "{{ vars.url }}" }, ["db"]],
    [{ content: "{% if false %}{{ vars.db | json }}{% endif %}" }, ["db"]],
    [{ content: "{% if false %}{% assign vars = 1 %}{% endif %}{{ vars.url }}" }, ["db"]],
    [{ content: "{{ 'x' | append: vars.db.password }}" }, ["db"]],
    [{ content: "{{ vars.by_env[vars.which] }}" }, ["a", "b"]],
    [{ content: "{{ vars.sites.first.key }}" }, ["shop"]],
    [{ content: "{% assign all = vars %}{{ all.which }}" }, ["a", "b", "db", "shop"]],
    [{ for_each: "vars.sites", path: "/{{ item.name }}" }, ["shop"]],
    [{ for_each: ["secret:listed"] }, ["listed"]],
    [{ when: 'vars.by_env.a == "x"' }, ["a"]],
    [{ template: "t" }, ["db"]],
  ];
  for (const [resource, secrets] of cases) {
    const policy = await marked(resource, {
      "templates/t": "secret:not-one {{ vars.db.password }}",
    });
    const about = JSON.stringify(resource);
    assert.deepEqual(policy.secrets ?? [], secrets, about);
    assert.equal(policy.configcrates[0].resources[0].sensitive, secrets.length > 0, about);
    assert.equal(policy.requires.includes("secrets"), secrets.length > 0, about);
  }
});

Deno.test("every fault in a secret, a lookup or a usercrate is reported at once", async () => {
  const { fields } = await loadFrom({
    "roles.yaml": "roles: { app: }",
    "hosts/all.yaml": "envoys: [{ match: a, usercrates: [opz], exclude: [user:ops] }]",
    "configcrates/app.yaml": `vars:
  a: secret:server/smtp
  b: "secret:{{ hostname }}/key"
  c: secret:../etc
  d: !raw secret:../etc
lookups:
  backends: { role: ap, environment: prod, trait: [x] }
  all: {}
resources:
  - { name: x, type: file, path: /x, content: "{% for b in lookups.backend %}{% endfor %}" }
  - { name: y, type: exec, command: y, watch_secret: [Server/x], when: defined(lookups.nope) }`,
    "usercrates/ops.yaml": `sudo: [ls]
ssh_keys: [nonsense]
resources:
  - { name: account, type: file, path: .profile }
  - { name: up, type: file, path: ../other/.profile }
  - { name: pkg, type: package, package: vim }`,
    "usercrates/two words.yaml": "",
  }).catch((error) => error);
  assertLines(fields.problems, [
    /app.yaml:2:6: "server\/smtp" is under server\//,
    /app.yaml:3:6: a secret's path must be written out/,
    /app.yaml:4:6: "..\/etc" is not a secret's path/,
    /app.yaml:7:21: unknown role "ap". Did you mean "app"/,
    /app.yaml:7:38: unknown environment "prod"/,
    /app.yaml:7:44: unknown key "trait" in a lookup. Did you mean "traits"/,
    /app.yaml:8:8: a lookup needs one of role/,
    /app.yaml:10:\d+: app has no lookup "backend". Did you mean "backends"/,
    /app.yaml:11:\d+: "Server\/x" is under server\//,
    /app.yaml:11:\d+: app has no lookup "nope"/,
    /all.yaml:1:\d+: unknown usercrate "opz". Did you mean "ops"/,
    /ops.yaml:1:\d+: "sudo.*" must /,
    /ops.yaml:2:\d+: "ssh_keys\[0\]" must be one public key/,
    /ops.yaml:4:\d+: duplicate resource name "account", which the account has/,
    /ops.yaml:5:\d+: "path" must not contain "\.\."/,
    /ops.yaml:6:\d+: only root can manage package/,
    /two words.yaml:1:1: a usercrate's file name must be a name/,
  ]);
});
