import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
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
