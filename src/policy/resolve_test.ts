import assert from "node:assert/strict";
import * as fc from "fast-check";
import { assertLines, crates, LAYERED, loadFrom } from "../../tests/support/memory_tree.ts";
import { globMatcher } from "../lib/glob.ts";
import { PatternIndex } from "./pattern_index.ts";
import { blockMatcher, resolvePolicy } from "./resolve.ts";

const policyIn = (tree, hostname) => resolvePolicy(tree, blockMatcher(tree.blocks)(hostname));
const namesIn = ({ configcrates }) => configcrates.map(({ name }) => name).join(" ");

Deno.test("configcrates run as common, environment, roles, block and override give them", async () => {
  const { tree, warnings } = await loadFrom(LAYERED);
  assert.deepEqual(warnings, []);
  assert.equal(namesIn(policyIn(tree, "web-1")), "base web-base monitoring sshd nginx debug");
  assert.equal(namesIn(policyIn(tree, "Web-7")), "base web-base monitoring sshd nginx profiler");
  assert.equal(namesIn(policyIn(tree, "db-1")), "base motd sshd");
  assert.equal(namesIn(policyIn(tree, "stranger")), "");
});

Deno.test("the strongest level that sets a var wins, and maps merge", async () => {
  const { tree } = await loadFrom(LAYERED);
  assert.deepEqual(
    ["edge-3", "edge-2", "edge-1", "web-1", "web-7"].map((host) => policyIn(tree, host).vars.by),
    ["folder", "web", "production", "block", "override"],
  );
  assert.deepEqual(
    Object.keys(policyIn(tree, "web-1").vars.seen),
    ["root", "folder", "linux", "web", "production"],
  );
});

Deno.test("mistakes in levels are reported together, each at its place", async () => {
  const error = await loadFrom({
    ...crates("base"),
    "role.yaml": "",
    "roles.yaml": `roles:
  a: { includes: [b, linus], vars: { db: { port: 1, same: x } } }
  b: { includes: a, configcrate: [] }
  linux: { vars: { db: { port: 2, same: x } } }`,
    "environments.yaml": "environments: { production: { configcrates: bass } }",
    "environments.yml": "",
    "hosts/common.yaml": "envoys: []",
    "hosts/h.yaml": `envoys:
  - { match: a, roles: [a, linux, wbe], environment: prod }
  - { match: b, configcrates: base, exclude: base, overrides: { "b*": {}, b: { roles: a } } }`,
  }).catch((error) => error);
  assertLines(error.fields.problems, [
    /^environments.yaml:1:45: unknown configcrate "bass".*"base"/,
    /^environments.yml:1:1: there is also environments.yaml/,
    /common.yaml:1:1: unknown key "envoys" in a common.yaml/,
    /h.yaml:2:35: unknown role "wbe"/,
    /h.yaml:2:54: unknown environment "prod".*"production"/,
    /h.yaml:3:46: "base" is both given and excluded/,
    /h.yaml:3:65: "b\*" is not a hostname/,
    /h.yaml:3:80: unknown key "roles" in an override/,
    /^role.yaml:1:1: .*Did you mean "roles.yaml"/,
    /roles.yaml:2:22: unknown role "linus".*"linux"/,
    /roles.yaml:3:18: roles include each other: a → b → a/,
    /roles.yaml:3:21: unknown key "configcrate"/,
    /roles.yaml:4:32: the roles "linux" and "a" \(roles.yaml:2:50\) disagree on vars.db.port/,
  ]);
});

Deno.test("an exclude or override that does nothing is a warning", async () => {
  const { warnings } = await loadFrom({
    ...crates("base"),
    "hosts/h.yaml": `envoys:
  - { match: web-1, exclude: base }
  - { match: web-*, overrides: { web-1: {}, web-2: {}, db-1: {} } }`,
  });
  assertLines(warnings, [/nothing gives these hosts "base"/, /takes web-1 first/, /db-1 does not/]);
});

Deno.test("roles nested past the limit are refused", async () => {
  const roles = Array.from(
    { length: 200 },
    (_, n) => [`r${n}`, n ? { includes: `r${n - 1}` } : {}],
  );
  for (const order of [roles, roles.toReversed()]) {
    await assert.rejects(loadFrom({ "roles.yaml": { roles: Object.fromEntries(order) } }), /64/);
  }
});

const NAMES = ["a", "b", "c", "d", "e"];
const level = fc.record({
  configcrates: fc.shuffledSubarray(NAMES),
  vars: fc.dictionary(fc.constantFrom("x", "y"), fc.oneof(fc.nat(2), fc.array(fc.nat(2)))),
});

Deno.test("any levels resolve as the rules say, and resolving changes nothing", async () => {
  const levels = fc.array(level, { minLength: 7, maxLength: 7 });
  await fc.assert(
    fc.asyncProperty(levels, fc.subarray(NAMES), async (all, unwanted) => {
      const [root, folder, inner, outer, environment, block, override] = all;
      const exclude = unwanted.filter((name) => !block.configcrates.includes(name));
      const own = { match: "h*", roles: "outer", environment: "e", exclude, ...block };
      const { tree } = await loadFrom({
        ...crates(...NAMES),
        "roles.yaml": { roles: { outer: { ...outer, includes: "inner" }, inner } },
        "environments.yaml": { environments: { e: environment } },
        "hosts/common.yaml": root,
        "hosts/f/common.yaml": folder,
        "hosts/fx/common.yaml": { vars: { sibling: 1 } },
        "hosts/f/g/h.yaml": { envoys: [{ ...own, overrides: { h2: override } }] },
      });
      const before = structuredClone(policyIn(tree, "h1"));
      const given = [root, folder, environment, inner, outer, block]
        .flatMap(({ configcrates }) => configcrates).filter((name) => !exclude.includes(name));
      const policy = policyIn(tree, "h2");
      assert.equal(namesIn(policy), [...new Set([...given, ...override.configcrates])].join(" "));
      assert.deepEqual(policy.vars, Object.assign({}, ...all.map(({ vars }) => vars)));
      assert.deepEqual(policyIn(tree, "h1"), before);
    }),
    { seed: 1, numRuns: 100 },
  );
});

Deno.test("unrelated roles are refused, or give the same vars in any order", async () => {
  const vars = fc.dictionary(
    fc.constantFrom("x", "y"),
    fc.oneof(fc.nat(1), fc.dictionary(fc.constantFrom("p", "q"), fc.nat(1))),
  );
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(vars, vars, vars, async (a, b, shared) => {
      const roles = {
        a: { vars: a, includes: "s" },
        b: { vars: b, includes: "s" },
        s: { vars: shared },
      };
      const [one, other] = await Promise.all(
        [["a", "b"], ["b", "a"]].map((order) =>
          loadFrom({
            "roles.yaml": { roles },
            "hosts/h.yaml": { envoys: [{ match: "h", roles: order }] },
          })
            .then(({ tree }) => policyIn(tree, "h").vars, ({ message }) => message)
        ),
      );
      assert.deepEqual(one, other);
      outcomes.add(typeof one);
    }),
    { seed: 1, numRuns: 100 },
  );
  assert.equal(outcomes.size, 2);
});

Deno.test("the index of patterns finds what trying each in turn would", () => {
  const text = (...units) =>
    fc.array(fc.constantFrom(...units), { minLength: 1, maxLength: 4 }).map((all) => all.join(""));
  const patterns = fc.array(text("a", "B", "-", "*", "?", "[ab]", "{a,b-}"), { maxLength: 8 });
  fc.assert(
    fc.property(patterns, text("a", "b", "-"), (all, name) => {
      const index = new PatternIndex();
      all.forEach((pattern, at) => index.add(pattern, at));
      assert.equal(index.first(name) ?? -1, all.findIndex((glob) => globMatcher(glob)(name)));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
