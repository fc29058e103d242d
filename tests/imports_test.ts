import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { assert } from "./support/mod.ts";

const SHARED = ["client", "swarm", "policy", "contract", "lib"];
const MAY_IMPORT = {
  main: ["server", "envoy", "cli", "lib"],
  server: SHARED,
  envoy: SHARED,
  cli: SHARED,
  client: ["contract", "lib"],
  swarm: ["contract", "lib"],
  policy: ["contract", "lib"],
  contract: ["lib"],
  lib: [],
};

const imports = globSync("src/**/*.{ts,tsx}", { cwd: ROOT })
  .filter((from) => !/_test\.tsx?$/.test(from))
  .flatMap((from) =>
    [...Deno.readTextFileSync(join(ROOT, from)).matchAll(/(?:from|import)\s*\(?\s*"([^"\s]+)"/g)]
      .map(([, to]) => ({ from, to: to.startsWith(".") ? join(dirname(from), to) : `npm:${to}` }))
  );
const local = imports.filter(({ to }) => !to.startsWith("npm:"));
const layerOf = (path) => path.startsWith("src/") ? path.split("/")[1] : path;
const featureOf = (path) => /^src\/server\/features\/([^/]+)/.exec(path)?.[1];

Deno.test("imports point one way between layers", () => {
  assert.ok(local.length > 500, "the imports were found");
  const wrong = local.filter(({ from, to }) =>
    layerOf(from) !== layerOf(to) && !MAY_IMPORT[layerOf(from)].includes(layerOf(to))
  );
  assert.deepEqual(wrong, []);
});

Deno.test("a feature is used only through its mod.ts, and the platform uses none", () => {
  const wrong = local.filter(({ from, to }) =>
    featureOf(to) && featureOf(to) !== featureOf(from) &&
    (to !== `src/server/features/${featureOf(to)}/mod.ts` ||
      from.startsWith("src/server/platform/"))
  );
  assert.deepEqual(wrong, []);
});

Deno.test("features do not depend on each other in a cycle", () => {
  const edges = local.map(({ from, to }) => [featureOf(from), featureOf(to)])
    .filter(([from, to]) => from && to && from !== to);
  const visit = (trail) => {
    for (const [, to] of edges.filter(([from]) => from === trail.at(-1))) {
      assert.ok(!trail.includes(to), [...trail, to].join(" → "));
      visit([...trail, to]);
    }
  };
  assert.ok(edges.length > 0);
  for (const from of new Set(edges.map(([from]) => from))) visit([from]);
});

Deno.test("one module knows the YAML library", () => {
  const users = new Set(imports.filter(({ to }) => to === "npm:yaml").map(({ from }) => from));
  assert.ok(
    users.size > 0 && [...users].every((path) => /^src\/lib\/yaml\w*\.ts$/.test(path)),
    [...users].join(),
  );
});

Deno.test("the heavy libraries load only when they are used", () => {
  const heavy = imports.filter(({ to }) => /^npm:(ai|@ai-sdk\/.*|ssh2|nodemailer)$/.test(to));
  assert.ok(heavy.length > 0 && heavy.every(({ from }) => from.includes("/platform/libraries/")));
  for (const { from } of local.filter(({ to }) => to.includes("/platform/libraries/"))) {
    const text = Deno.readTextFileSync(join(ROOT, from));
    assert.doesNotMatch(text, /^import (?!type )[^;]*\/libraries\//m, from);
  }
});
