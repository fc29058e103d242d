import assert from "node:assert/strict";
import * as fc from "fast-check";
import { spelled, valueAt } from "../../lib/values.ts";
import { holds } from "./evaluate.ts";
import { parseExpression } from "./parse.ts";

const vars = {
  on: spelled("yes", true),
  release: spelled("1.10", 1.1),
  major: "12",
  dotted: "8.10",
  none: null,
  "a-b": { "1.10": [80, 443] },
};
const test = (text) =>
  holds(parseExpression(text, ["vars"]).expression, (path) => valueAt({ vars }, path));

Deno.test("conditions mean what the manual says", () => {
  for (
    const text of [
      "vars.on and vars.on == true and vars.on == 'yes'",
      'vars.release == "1.10" and vars.release != "1.1" and vars.release < 2',
      "vars.major == 12 and vars.major > 9 and -1 < 0",
      "not vars.major == 11",
      "443 in vars.a-b[vars.release] and vars.a-b[1.10][0] == 80 and 22 not in [80, 443,]",
      '"1.10" in vars.a-b and "8." in vars.dotted and "constructor" not in vars.a-b',
      "not defined(vars.x.y) and not defined(vars.none) and vars.none == null",
      "not (defined(vars.x) and vars.x > 1)",
      "version(vars.release) > 1.9 and version(vars.dotted) > '8.9' and version(1.2.0) == 'v1.2'",
      'version("1.10rc1") < "1.10" and version("9.2p1") > "9.2" and version("9.2p1") < "9.2.1"',
      "[1, 'a'] == [1, 'a'] and [1] != [1, 2] and vars.a-b == vars.a-b",
    ]
  ) assert.equal(test(text), true, text);
});

Deno.test("a condition that cannot be decided says why", () => {
  for (
    const [text, message] of [
      ["vars.major", /"12" is not true or false/],
      ["vars.x == 1", /vars.x is not defined/],
      ["vars.dotted > 8", /use version\(\)/],
      ["version('sid') > 1", /"sid" is not a version/],
      ["1 in 2", /needs a list, a map or text/],
      ["vars.major = 12", /Compare with "=="/],
      ["true && true", /Write "and"/],
      ["{{ vars.on }}", /not Liquid/],
      ["var.on", /Did you mean "vars"/],
      ["vars.major == 'x", /not closed/],
      ["1 < 2 < 3", /expected an operator or the end/],
      ["(true", /expected "\)", and found the end/],
      ["(".repeat(100), /at most 64 deep/],
      ["not ".repeat(1000), /at most 2000 characters/],
    ]
  ) assert.throws(() => test(text), message, text);
});

Deno.test("not, and, or and parentheses bind as they do in other languages", () => {
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.boolean().map((value) => [`${value}`, `${value}`]),
      tie("expression").map(([ours, js]) => [`not ${ours}`, `!${js}`]),
      tie("expression").map(([ours, js]) => [`(${ours})`, `(${js})`]),
      fc.tuple(tie("expression"), fc.constantFrom(["and", "&&"], ["or", "||"]), tie("expression"))
        .map((parts) => [0, 1].map((side) => parts.map((part) => part[side]).join(" "))),
    ),
  }));
  fc.assert(
    fc.property(expression, ([ours, js]) => test(ours) === new Function(`return ${js}`)()),
    { seed: 1, numRuns: 500 },
  );
});
