import assert from "node:assert/strict";
import { Throttle } from "./throttle.ts";

Deno.test("the throttle counts an account's failures from one address, for a minute", () => {
  let now = 0;
  const throttle = new Throttle(() => now);
  for (let at = 0; at < 50; at++) throttle.password("ann", "192.0.2.1")();
  for (; now < 10_000; now += 1000) throttle.password("ann", "192.0.2.1");
  assert.throws(() => throttle.password("ANN", "192.0.2.1"), { fields: { retry_after: 50 } });
  throttle.password("ann", "192.0.2.2");
  throttle.password("bob", "192.0.2.1");
  now = 60_000;
  throttle.sweep();
  throttle.password("ann", "192.0.2.1");
  assert.throws(() => throttle.password("ann", "192.0.2.1"), { status: 429 });
});

Deno.test("the throttle stops one network from trying many names", () => {
  const throttle = new Throttle(() => 0);
  for (let at = 0; at < 60; at++) throttle.password(`user${at}`, `2001:db8::${at + 1}`);
  assert.throws(() => throttle.password("another", "2001:db8::ffff"), /at most 60 a minute/);
  throttle.password("another", "2001:db8:0:1::1");
});
