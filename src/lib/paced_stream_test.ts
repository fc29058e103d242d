import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { MOST_HELD, PacedStream, WINDOW } from "./paced_stream.ts";
import { nextTurn } from "./timers.ts";

function pair() {
  const wireTo = (other) => ({
    data: (bytes) => queueMicrotask(() => other().heardData(bytes)),
    taken: (bytes) => queueMicrotask(() => other().heardTaken(bytes)),
    end: () => queueMicrotask(() => other().heardEnd()),
  });
  const [near, far] = [new PacedStream(wireTo(() => far)), new PacedStream(wireTo(() => near))];
  return [near, far];
}

Deno.test("a reader that stalls is sent one window, and the rest when it reads", async () => {
  const [near, far] = pair();
  const sent = randomBytes(5 * WINDOW + 7);
  near.end(sent);
  await nextTurn();
  assert.equal(far.readableLength, WINDOW);
  assert.ok(sent.equals(await buffer(far)));
});

Deno.test("a sender that does not wait is cut off at the limit", () => {
  const [, far] = pair();
  far.on("error", () => {}).heardData(Buffer.alloc(MOST_HELD));
  assert.equal(far.destroyed, false);
  far.heardData(Buffer.alloc(1));
  assert.match(far.errored.message, /more than 8 MiB/);
});
