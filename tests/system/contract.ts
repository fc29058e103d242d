import { RESOURCE_TYPES } from "../../src/policy/resources/mod.ts";
import { Workbench } from "../support/local_run.ts";
import { assert } from "../support/mod.ts";
import { keepsContract, picture } from "../support/resource_contract.ts";
import { FILE_CASES, WATCHING_CASES } from "./cases/files.ts";
import { SYSTEM_CASES } from "./cases/system.ts";

const CASES = [...FILE_CASES, ...SYSTEM_CASES];

Deno.test("every type has a case, and one for its removal if it can be absent", () => {
  const resources = [...CASES, ...WATCHING_CASES].map(({ resource }) => resource);
  for (const [name, { attributes }] of RESOURCE_TYPES) {
    // It needs a fleet, so tests/swarm_curator_test.ts holds it to the contract.
    if (name === "artifact") continue;
    const own = resources.filter(({ type }) => type === name);
    assert.ok(own.length > 0, `${name} has no case`);
    const issues = attributes.safeParse({ state: "absent" }).error?.issues ?? [];
    const removable = !issues.some(({ path, keys }) => [...path, ...keys ?? []].includes("state"));
    if (!removable || name === "custom") continue;
    assert.ok(own.some(({ state }) => state === "absent"), `${name} has no case for absent`);
  }
});

for (const { resource, arrange, drift, look } of CASES) {
  Deno.test(`the contract holds for ${JSON.stringify(resource)}`, async () => {
    using bench = new Workbench();
    await using stack = new AsyncDisposableStack();
    bench.write({}, "host");
    await arrange?.(bench, stack);
    if (resource.state === "absent" || resource.keys) await drift(bench);
    await keepsContract(bench, resource, {
      look: look ?? (() => picture(bench.at(""))),
      drift: () => drift(bench),
    });
  });
}

for (const { resource, meet, predicts } of WATCHING_CASES) {
  Deno.test(`the contract holds for ${JSON.stringify(resource)}`, async () => {
    using bench = new Workbench();
    assert.equal((await bench.one(resource, { dryRun: true })).action, predicts);
    assert.equal((await bench.one(resource)).action, "failed");
    assert.deepEqual(picture(bench.at("")), []);
    meet(bench);
    for (const dryRun of [true, false]) {
      assert.equal((await bench.one(resource, { dryRun })).action, "noop");
    }
  });
}
