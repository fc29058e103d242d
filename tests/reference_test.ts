import { join } from "node:path";
import { ROOT } from "../scripts/paths.ts";
import { generatedFiles } from "../scripts/reference/pages.ts";
import { assert } from "./support/mod.ts";

Deno.test("the reference pages and the example settings match the schemas", () => {
  for (const [name, text] of Object.entries(generatedFiles())) {
    assert.ok(
      Deno.readTextFileSync(join(ROOT, name)) === text,
      `${name} is stale: run deno task generate`,
    );
  }
});
