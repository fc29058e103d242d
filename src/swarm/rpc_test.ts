import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import { z } from "zod/v4";
import { Dice } from "../../tests/support/odd_values.ts";
import { Service, verb } from "./rpc.ts";

const greet = verb("greet", { name: z.string().max(10), times: z.int().min(1) }, {
  said: z.string(),
});

function frameOf(text, lengths = [Buffer.byteLength(text), 0]) {
  const head = Buffer.alloc(8);
  lengths.forEach((length, at) => head.writeUInt32BE(length, 4 * at));
  return Buffer.concat([head, Buffer.from(text)]);
}

/** The service's answer to some bytes, or `undefined` if it hangs up. */
function answerTo(bytes) {
  const service = new Service();
  service.on(greet, ({ name }) => ({ said: name.toUpperCase() }));
  return new Promise((resolve) => {
    const write = (frame, _, done) => done(resolve(JSON.parse(frame.subarray(8))));
    const socket = new Duplex({ read() {}, write }).on("close", resolve);
    service.serve(socket, {});
    socket.push(bytes);
  });
}

Deno.test("an odd frame is answered, refused in words, or ends the connection", async () => {
  const [usual, dice] = [{ verb: "greet", value: { name: "ann", times: 1 } }, new Dice(1)];
  const text = JSON.stringify(usual);
  assert.deepEqual((await answerTo(frameOf(text))).value, { said: "ANN" });
  const seen = new Set();
  for (let round = 0; round < 300; round++) {
    const odd = round % 2 ? JSON.stringify(dice.spoil(usual)) : dice.mangle(text);
    const answer = await answerTo(frameOf(odd));
    seen.add(answer ? answer.error?.status ?? "answered" : "ended");
  }
  assert.deepEqual(seen, new Set(["answered", "ended", 400, 404]));
});

Deno.test("a frame that claims to be huge ends the connection before it is read", async () => {
  for (const lengths of [[2 ** 32 - 1, 0], [2, 2 ** 22 + 1]]) {
    assert.equal(await answerTo(frameOf("", lengths)), undefined);
  }
});
