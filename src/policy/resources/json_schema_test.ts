import { Ajv } from "ajv";
import { parse } from "yaml";
import { Workbench } from "../../../tests/support/local_run.ts";
import { assert, defaultExecutables, run, succeeding } from "../../../tests/support/mod.ts";
import { loadStandalone } from "../tree/standalone.ts";
import { RESOURCE_TYPES } from "./mod.ts";

Deno.test("every type's example is valid, to Muster and to the schema for editors", async () => {
  const schema = await succeeding(run([...defaultExecutables().muster, "config", "schema"]));
  const fits = new Ajv({ strictTypes: false }).compile(JSON.parse(schema));
  using bench = new Workbench();
  bench.write({ "files/pgdg.asc": "", "files/corporate-ca.pem": "", "files/pg_role": "" });
  for (const { name, example } of RESOURCE_TYPES.values()) {
    const text = `- name: it\ntype: ${name}\n${example}`.replaceAll("\n", "\n  ");
    bench.write({ "c.yaml": `resources:\n${text}\n` });
    await loadStandalone([bench.path("c.yaml")]);
    assert.ok(fits({ resources: parse(text) }), `${name}: ${JSON.stringify(fits.errors)}`);
  }

  const file = (more) => fits({ resources: [{ name: "f", type: "file", path: "/f", ...more }] });
  assert.ok(
    file({ state: "{{ vars.state }}", sensitive: "yes", notify: "a", retries: 2, owner: null }),
  );
  for (
    const wrong of [{ ownr: 1 }, { state: "gone" }, { type: "fil" }, { path: undefined }, {
      retries: -1,
    }]
  ) {
    assert.ok(!file(wrong), JSON.stringify(wrong));
  }
});
