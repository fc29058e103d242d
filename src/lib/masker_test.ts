import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { BoundedOutput } from "./bounded_output.ts";
import { Masker } from "./masker.ts";

Deno.test("a secret is masked whole, by line, encoded, and where two overlap", () => {
  const masker = new Masker(['p@ss "word"', "abcdef", "defghi", "-----\nsecond line\n}", "no"]);
  const cases = {
    'x p@ss "word" y': "x ******** y",
    'p@ss \\"word\\"': "********",
    "p%40ss%20%22word%22": "********",
    [btoa('p@ss "word"\n')]: "********IK",
    "abcdefghi!": "********!",
    "+second line\n+}": "+********\n+}",
    "nothing to see": "nothing to see",
  };
  for (const [text, masked] of Object.entries(cases)) assert.equal(masker.mask(text), masked);

  const long = "0123456789abcdefghij".repeat(6);
  for (const width of [64, 76]) {
    const lines = btoa(long).match(new RegExp(`.{1,${width}}`, "g"));
    assert.equal(new Masker([long]).mask(lines.join("\n")), "********");
  }
});

Deno.test("no four characters of a secret survive, wherever output is cut", async () => {
  const secret = "ABCDEFGHIJKLMNOP";
  const masker = new Masker([secret]);
  const cuts = fc.property(fc.nat(40), fc.nat(40), fc.nat(40), (before, between, after) => {
    const output = new BoundedOutput(48);
    output.add(Buffer.from([before, between, after].map((n) => ".".repeat(n)).join(secret)));
    assert.doesNotMatch(masker.mask(String(output)), /[A-P]{4}/);
  });
  await fc.assert(cuts, { seed: 1, numRuns: 500 });
});
