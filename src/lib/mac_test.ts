import assert from "node:assert/strict";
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
