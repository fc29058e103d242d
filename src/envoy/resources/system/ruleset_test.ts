import assert from "node:assert/strict";
import { Dice, ODD_TEXTS } from "../../../../tests/support/odd_values.ts";
import { parseRuleset, writeRuleset } from "./ruleset.ts";

const LINES = [
  { statement: "tcp dport { 22 } accept", chain: "input", priority: "10", rule: "ssh" },
  { statement: "udp dport { 53 } drop", chain: "output", priority: "50", rule: "dns" },
];

Deno.test("a table is read as it was written, and a mangled one gives only what it holds", () => {
  const [usual, dice] = [writeRuleset(LINES), new Dice(1)];
  assert.deepEqual(parseRuleset(usual), LINES);
  for (const text of [...ODD_TEXTS, ...Array.from({ length: 200 }, () => dice.mangle(usual))]) {
    for (const { statement, chain, priority, rule } of parseRuleset(text)) {
      assert.ok(text.includes(`${statement} # ${chain} ${priority} ${rule}`));
    }
  }
});
