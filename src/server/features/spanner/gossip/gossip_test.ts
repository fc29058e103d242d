import assert from "node:assert/strict";
import { timestamp } from "../../../../lib/clock.ts";
import { MINUTE } from "../../../../lib/duration.ts";
import { generateSigningKey, Signer } from "../../../../lib/signing.ts";
import { signed } from "../signatures.ts";
import { NO_COUNTS } from "./census.ts";
import { Gossip } from "./gossip.ts";

const [honest, stranger] = [0, 1].map(() => new Signer(generateSigningKey()));
const bolt = { pubkey: honest.publicKey, bolt_id: "b", spanner_id: "s" };
const NOW = 100 * MINUTE;

function said(kind, envoy_count, { by = honest, at = NOW, ...more } = {}) {
  const counters = { ...NO_COUNTS, envoy_count, config_version: 1, roster: "", stacks: null };
  const heading = { spanner_id: "s", pubkey: bolt.pubkey, generated_at: timestamp(at) };
  return signed(by, kind, { ...heading, counters, ...more });
}

function gossipOver(ask, saved = []) {
  const tx = { run: (...row) => saved.push(row), afterCommit: (then) => then() };
  return new Gossip({
    db: { get: () => undefined, write: (change) => change(tx) },
    membership: { others: [bolt], take() {} },
    channel: { ask, serve: (route, respond) => ({ route, respond }) },
    settings: { tuning: { signature_window: 5 * MINUTE } },
    clock: () => NOW,
    log: { warn() {} },
  });
}

Deno.test("counters count only if their bolt signed them, lately, and after the last", () => {
  const gossip = gossipOver();
  const { respond } = gossip.routes().at(-1);
  const hear = (value) => {
    respond(
      { body: { datagram: typeof value === "string" ? value : JSON.stringify(value), takers: [] } },
      bolt,
    );
    return gossip.contactOf(bolt).counters?.value.envoy_count;
  };
  assert.equal(hear(said("counters", 9, { at: NOW - 6 * MINUTE })), undefined);
  const first = said("counters", 1, { at: NOW - 2 });
  assert.equal(hear(first), 1);
  assert.equal(hear(said("counters", 2, { at: NOW - 1 })), 2);
  for (
    const unsound of [
      first,
      said("counters", 9, { by: stranger }),
      said("counters", 9, { by: stranger, pubkey: stranger.publicKey }),
      said("counters", 9, { spanner_id: "another" }),
      said("counters", 9, { at: NOW + 6 * MINUTE }),
      said("fleet", 9),
      { ...first, generated_at: timestamp(NOW) },
      "null",
      "\0",
    ]
  ) assert.equal(hear(unsound), 2);
});

Deno.test("a snapshot that its bolt did not sign is an error, and the last sound one stays", async () => {
  const lists = { envoys: [], runs: [] };
  const sound = said("fleet", 1, lists);
  const answers = [
    sound,
    said("fleet", 9, { ...lists, by: stranger }),
    { ...sound, counters: { ...sound.counters, envoy_count: 9 } },
  ];
  const gossip = gossipOver(() => Promise.resolve(answers.shift()));
  for (const problem of [/^$/, /not signed by the key of b/, /not signed by the key of b/]) {
    await gossip.refresh(bolt);
    assert.match(gossip.contactOf(bolt).problem, problem);
    assert.equal(gossip.contactOf(bolt).snapshot.value.counters.envoy_count, 1);
  }
});

Deno.test("news of a move has the bolt that took the envoys pulled from too", () => {
  const gossip = gossipOver();
  const { respond } = gossip.routes().at(-1);
  const contact = Object.assign(gossip.contactOf(bolt), { pulledAt: NOW });
  for (const [takers, pulledAt] of [[[], NOW], [[bolt.pubkey], -Infinity]]) {
    respond({ body: { datagram: "", pull: true, takers } }, { pubkey: stranger.publicKey });
    assert.equal(contact.pulledAt, pulledAt);
  }
});

Deno.test("a list that a reader asked for is stored if it has other envoys", async () => {
  const envoy = {
    ...{ id: crypto.randomUUID(), hostname: "b-1", ipAddress: "", lastSeen: null, tags: [] },
    ...{ agentVersion: "", connected: true, status: "converged", drift: "none", move_serial: 0 },
  };
  const saved = [];
  const answer = said("fleet", 1, { envoys: [envoy], runs: [] });
  const gossip = gossipOver(() => Promise.resolve(answer), saved);
  await gossip.refresh(bolt);
  await gossip.refresh(bolt);
  assert.deepEqual([gossip.contactOf(bolt).problem, saved.length], ["", 1]);
});
