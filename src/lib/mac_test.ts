import assert from "node:assert/strict";
import { Dice, ODD_TEXTS } from "../../tests/support/odd_values.ts";
import { parseMac, splitMacs } from "./mac.ts";

const SPELLINGS = [
  "00:1B:21:04:3A:0F",
  "00-1b-21-04-3a-0f",
  "0:1b:21:4:3a:f",
  "001b.2104.3a0f",
  "001b-2104-3a0f",
  "001B21-043A0F",
  "001b21043a0f",
  "00 1b 21 04 3a 0f",
  "001b 2104 3a0f",
  "0x001B21043A0F",
];

Deno.test("a MAC address in any notation becomes lower case with colons", () => {
  for (const text of SPELLINGS) assert.equal(parseMac(text), "00:1b:21:04:3a:0f", text);
  for (const text of ["", "00:1b:21:04:3a", "001b21043a0f00", "00:1b:21:04:3a:0g", "1b21043a0f"]) {
    assert.equal(parseMac(text), undefined, text);
  }
});

Deno.test("a list of them comes apart at any separator, and keeps what is no address", () => {
  for (const separator of [" ", ", ", ";", "\n", " | "]) {
    assert.deepEqual(splitMacs(SPELLINGS.join(separator)), SPELLINGS);
  }
  assert.deepEqual(splitMacs("001b21043a0f x"), ["001b21043a0f", "x"]);
});

Deno.test("odd text gives a whole address or none", () => {
  const dice = new Dice(1);
  const mangled = Array.from({ length: 200 }, () => dice.mangle(dice.pick(SPELLINGS)));
  for (const item of [...ODD_TEXTS, ...mangled].flatMap((text) => [text, ...splitMacs(text)])) {
    assert.match(parseMac(item) ?? "none", /^(none|[\da-f]{2}(:[\da-f]{2}){5})$/, item);
  }
});
