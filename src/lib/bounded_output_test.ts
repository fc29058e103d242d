import assert from "node:assert/strict";
import * as fc from "fast-check";
import { BoundedOutput } from "./bounded_output.ts";

function bounded(limit, chunks) {
  const output = new BoundedOutput(limit);
  for (const chunk of chunks) output.add(new TextEncoder().encode(chunk));
  return String(output);
}

Deno.test("the head and the tail are kept, however the output comes in pieces", async () => {
  await fc.assert(
    fc.property(fc.array(fc.string({ maxLength: 50 })), (chunks) => {
      const all = chunks.join("");
      const cut = `${all.slice(0, 10)}\n[... ${all.length - 20} B cut ...]\n${all.slice(-10)}`;
      assert.equal(bounded(20, chunks), all.length <= 20 ? all : cut);
    }),
    { seed: 1, numRuns: 500 },
  );
  assert.equal(bounded(8, ["€€€€€"]), "€\n[... 7 B cut ...]\n€");
});
