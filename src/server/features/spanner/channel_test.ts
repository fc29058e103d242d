import assert from "node:assert/strict";
import { api } from "../../../contract/api.ts";
import { BOLT_HEADER } from "../../../contract/spanner_exchange.ts";
import { generateSigningKey, Signer } from "../../../lib/signing.ts";
import { Channel } from "./channel.ts";
import { signed } from "./signatures.ts";

Deno.test("a request counts once, if a live bolt signed it lately for this route and bolt", () => {
  const [caller, stranger] = [0, 1].map(() => new Signer(generateSigningKey()));
  const bolt = { status: "live" };
  let now = 1000;
  const channel = new Channel({
    membership: {
      own: { pubkey: "us" },
      roster: { withKey: (key) => key === caller.publicKey ? bolt : undefined },
    },
    settings: { tuning: { signature_window: 100 } },
    clock: () => now,
  });
  const { admits, respond } = channel.serve(api.takeEnvoys, (_, from) => from);
  const header = ({ by = caller, ...more } = {}) => {
    const nonce = crypto.randomUUID().replaceAll("-", "");
    const terms = { to: "us", path: api.takeEnvoys.path, time: now, nonce, ...more };
    return [by.publicKey, terms.time, nonce, signed(by, "request", terms).signature].join(".");
  };
  const arrival = (value) => ({ request: { headers: new Headers({ [BOLT_HEADER]: value }) } });

  const early = header({ time: now + 100 });
  const first = arrival(early);
  assert.ok(admits(first));
  assert.equal(respond(first), bolt);
  for (now of [1000, 1200]) {
    assert.ok(admits(arrival(header())));
    assert.throws(() => admits(arrival(early)), /used before/);
  }
  now++;
  assert.throws(() => admits(arrival(early)), /clocks differ/);
  assert.equal(admits(arrival("")), false);
  assert.throws(() => admits(arrival(header({ by: stranger }))), /not in its roster/);
  for (const other of [{ to: "them" }, { path: api.vetEnvoys.path }, { nonce: "" }]) {
    assert.throws(() => admits(arrival(header(other))), /signature is wrong/);
  }
  const slow = arrival(header());
  assert.ok(admits(slow));
  bolt.status = "revoked";
  assert.throws(() => respond(slow), /was removed/);
});
