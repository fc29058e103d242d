import assert from "node:assert/strict";
import * as fc from "fast-check";
import { globMatcher } from "./glob.ts";
import { commonName } from "./glob_overlap.ts";

Deno.test("globs overlap when some name matches both", () => {
  for (
    const [a, b, name] of [
      ["web-*", "db-*", undefined],
      ["web-*", "WEB-1", "web-1"],
      ["web-*", "*.eu", "web-.eu"],
      ["*.eu.example.org", "*.us.example.org", undefined],
      ["web-[0-4]*", "web-[5-9]*", undefined],
      ["web-[!0-4]", "web-[4-5]", "web-5"],
      ["{web,db}-?", "{app,db}-1", "db-1"],
      ["web-{1..3}", "web-[3-9]", "web-3"],
      ["web-?", "web-??", undefined],
      ["*", "*", "a"],
    ]
  ) assert.equal(commonName(a, b), name, `${a} and ${b}`);
});

Deno.test("the overlap of globs agrees with the matcher", () => {
  const parts = ["a", "b", "-", "*", "?", "[ab]", "[!a]", "{a,b-}", "{a*,-}"];
  const glob = fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 })
    .map((own) => own.join(""));
  let names = [""];
  for (let length = 0; length < 4; length++) {
    names = [...new Set(names.flatMap((name) => ["", ..."abc-"].map((char) => name + char)))];
  }
  fc.assert(
    fc.property(glob, glob, (a, b) => {
      const matchers = [a, b].map(globMatcher);
      const both = (name) => name !== "" && matchers.every((matches) => matches(name));
      const found = commonName(a, b);
      assert.ok(found === undefined ? !names.some(both) : both(found));
    }),
    { seed: 13, numRuns: 500 },
  );
});
