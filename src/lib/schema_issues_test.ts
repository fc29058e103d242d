import assert from "node:assert/strict";
import { z } from "zod/v4";
import { checkSchema } from "./schema_issues.ts";

Deno.test("a wrong value is refused with the choices, or in its schema's own words", () => {
  const schema = z.object({
    force: z.stringbool({ error: "must be true or false" }),
    state: z.enum(["on", "off"]),
  });
  const { issues } = checkSchema(schema, { force: "maybe", state: "up" }, "the query");
  assert.deepEqual(issues.map(({ message }) => message), [
    '"force" must be true or false',
    '"state" must be on or off, not "up"',
  ]);
});
