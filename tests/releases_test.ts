import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { ROOT } from "../scripts/paths.ts";
import { surface } from "../scripts/release/surface.ts";
import { breakingChanges } from "./support/breaking_changes.ts";
import { assert, exits, run, Scratch } from "./support/mod.ts";

const RELEASES = `${ROOT}/tests/fixtures/releases`;
const today = surface();

for (const version of readdirSync(RELEASES)) {
  Deno.test(`what was written against ${version} keeps working`, () => {
    const then = JSON.parse(gunzipSync(readFileSync(`${RELEASES}/${version}/surface.json.gz`)));
    assert.deepEqual(breakingChanges(then.openapi, today.openapi), []);
    assert.deepEqual([...new Set(then.names).difference(new Set(today.names))], []);
  });
}

Deno.test("a break in the API is noticed, and an addition is not", () => {
  const changed = structuredClone(today.openapi);
  const { get, post } = changed.paths["/api/v1/task"];
  const schemaOf = ({ content }) => content["application/json"].schema;
  const body = schemaOf(post.requestBody);
  body.properties.added = { type: "string" };
  schemaOf(get.responses[200]).properties.added = { type: "string" };
  assert.deepEqual(breakingChanges(today.openapi, changed), []);

  body.required = ["added"];
  body.properties.nice.maximum = 5;
  schemaOf(get.responses[200]).properties.tasks.items.properties.id.type = "integer";
  delete changed.paths["/healthz"];
  assert.deepEqual(breakingChanges(today.openapi, changed).sort(), [
    "GET /api/v1/task 200.tasks[].id is of another type",
    "GET /healthz is gone",
    "POST /api/v1/task body.added is now required",
    "POST /api/v1/task body.nice has a tighter limit",
  ]);
});

Deno.test("Redocly accepts the OpenAPI document", async () => {
  using scratch = new Scratch();
  const cwd = scratch.write({ "openapi.json": JSON.stringify(today.openapi) });
  const redocly = [Deno.execPath(), "run", "-A", "--config", `${ROOT}/deno.json`, "@redocly/cli"];
  const env = { REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
  await exits(run([...redocly, "lint", "openapi.json"], { cwd, env }), 0, /is valid/);
});
