import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { csvLine, unescapeCell } from "./csv.ts";

Deno.test("no cell starts a formula, and every cell comes back as it was", () => {
  const cell = fc.string({ unit: fc.constantFrom(..."=+-@'\",; \t\r\na1ü") });
  fc.assert(
    fc.property(fc.array(cell, { maxLength: 4 }), (cells) => {
      const [parsed] = parse(`${csvLine([1, ...cells])}\r\n`, { record_delimiter: "\r\n" });
      for (const own of parsed) assert.doesNotMatch(own, /^\s*[=+\-@]|^[\t\r]/);
      assert.deepEqual(parsed.map(unescapeCell), ["1", ...cells]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
