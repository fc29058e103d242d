import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Dice, ODD_TEXTS } from "../../../../tests/support/odd_values.ts";
import { firstInstruction, instruction, isGuacamoleInput } from "./guacamole.ts";

Deno.test("a Guacamole value stays one value, and is read only once it is whole", () => {
  const elements = ["connect", "", "a,4.b;", "pä🔑"];
  assert.equal(instruction(...elements), "7.connect,0.,6.a,4.b;,3.pä🔑;");
  const bytes = Buffer.from(instruction(...elements));
  for (let cut = 0; cut < bytes.length; cut++) {
    assert.equal(firstInstruction(bytes.subarray(0, cut)), undefined);
  }
  const more = Buffer.concat([bytes, Buffer.from("3.nop;")]);
  assert.deepEqual(firstInstruction(more), { elements, size: bytes.length });
  assert.throws(() => firstInstruction(Buffer.from("HTTP/1.1 400")), /does not speak/);
});

Deno.test("only keys and the mouse keep a desktop from being idle", () => {
  assert.equal(isGuacamoleInput(Buffer.from("4.sync,1.5;3.nop;")), false);
  assert.equal(isGuacamoleInput(Buffer.from("4.sync,1.5;3.key,2.97,1.1;")), true);
});

Deno.test("odd bytes as an instruction are read exactly, awaited or refused", () => {
  const dice = new Dice(Number(Deno.env.get("MUSTER_ODD_SEED") ?? 1));
  const usual = instruction("args", "VERSION_1_5_0", "pä🔑", "") + instruction("nop");
  const rounds = Number(Deno.env.get("MUSTER_ODD_ROUNDS") ?? 12) * 10;
  const mangled = Array.from({ length: rounds }, () => dice.mangle(usual));
  const texts = [`\ufeff${usual}`, ...ODD_TEXTS, ...ODD_TEXTS.map((own) => instruction(own))];
  const shortest = (text) => text.replace(/(^|,)0+(?=\d)/g, "$1");
  for (const text of [...texts, ...mangled]) {
    for (const bytes of [Buffer.from(text), Buffer.from(text, "latin1")]) {
      let found;
      try {
        found = firstInstruction(bytes);
      } catch (error) {
        assert.match(error.message, /does not speak/);
      }
      if (!found) continue;
      const again = Buffer.from(instruction(...found.elements));
      assert.equal(
        shortest(bytes.toString("latin1", 0, found.size)),
        shortest(again.toString("latin1")),
      );
    }
  }
});
