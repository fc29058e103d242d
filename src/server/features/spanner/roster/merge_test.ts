import assert from "node:assert/strict";
import * as fc from "fast-check";
import { timestamp } from "../../../../lib/clock.ts";
import { sha256 } from "../../../../lib/digest.ts";
import { generateSigningKey, Signer } from "../../../../lib/signing.ts";
import { digestOf, signed } from "../signatures.ts";
import { readInvite, writeInvite } from "./invite.ts";
import { merge, NO_FACTS } from "./merge.ts";
import { Roster } from "./roster.ts";

const RUNS = { seed: 13, numRuns: 60 };
const newSigner = () => new Signer(generateSigningKey());
const keys = Array.from({ length: 5 }, newSigner);
const outsiders = Array.from({ length: 2 }, newSigner);
const anchor = { spannerId: "s", founder: keys[0].publicKey };

const admits = (by, whom, { at = 0, ...more } = {}) =>
  signed(by, "admission", {
    spanner_id: "s",
    pubkey: whom.publicKey,
    hostname: "h",
    pattern_claims: [`${whom.publicKey.slice(0, 8)}-*`],
    admitted_at: timestamp(at),
    admitted_by: by.publicKey,
    ...more,
  });
const revokes = (by, whom, keeps = []) =>
  signed(by, "revocation", {
    spanner_id: "s",
    pubkey: whom.publicKey,
    revoked_at: timestamp(5),
    revoked_by: by.publicKey,
    keeps: keeps.map(digestOf),
  });
const cardOf = (by, serial, bolt_id, patterns = [`${bolt_id}-*`]) =>
  signed(by, "card", {
    spanner_id: "s",
    pubkey: by.publicKey,
    serial,
    bolt_id,
    address: "https://h",
    ca: "",
    patterns,
  });
const spends = (by, token) =>
  signed(by, "token", {
    spanner_id: "s",
    token_sha256: sha256(token),
    joiner_pubkey: by.publicKey,
    consumed_at: timestamp(0),
    consumed_by: by.publicKey,
  });
const founding = admits(keys[0], keys[0]);
const join = (held, offered) => merge(anchor, held, { ...NO_FACTS, ...offered });
const stateOf = ({ roster = [], ...rest }) =>
  join(NO_FACTS, { ...rest, roster: [founding, ...roster] });

const key = fc.constantFrom(...keys);
const few = (...parts) => fc.array(fc.tuple(...parts), { maxLength: 4 });
/** What one bolt might hold: any facts, less those that did not lead back. */
const state = fc.record({
  roster: few(key, key, fc.nat(3)),
  revocations: few(key, key, fc.array(key, { maxLength: 3 })),
  cards: few(key, fc.nat(2), fc.constantFrom("a", "b")),
  consumed_tokens: few(key, fc.constantFrom("x", "y")),
}).map(({ roster, revocations, cards, consumed_tokens }) =>
  stateOf({
    roster: roster.map(([by, whom, at]) => admits(by, whom, { at })),
    revocations: revocations
      .map(([by, whom, kept]) => revokes(by, whom, kept.map((own) => admits(whom, own)))),
    cards: cards.map((own) => cardOf(...own)),
    consumed_tokens: consumed_tokens.map((own) => spends(...own)),
  })
);

Deno.test("merging rosters is commutative, associative and idempotent", () => {
  fc.assert(
    fc.property(state, state, state, (a, b, c) => {
      const ab = join(a, b);
      assert.deepEqual(ab, join(b, a));
      assert.deepEqual(join(ab, c), join(a, join(b, c)));
      assert.deepEqual(join(a, a), a);
      assert.deepEqual(join(ab, b), ab);
      assert.deepEqual(new Roster(ab).bolts, new Roster(join(b, a)).bolts);
    }),
    RUNS,
  );
});

Deno.test("no forged fact is merged", () => {
  const [eve, mallory] = outsiders;
  fc.assert(
    fc.property(state, key, fc.nat(127), (held, member, digit) => {
      const sound = admits(member, eve);
      const flipped = (parseInt(sound.signature[digit], 16) ^ 1).toString(16);
      const signature = sound.signature.slice(0, digit) + flipped +
        sound.signature.slice(digit + 1);
      const forged = {
        roster: [
          admits(eve, eve),
          admits(eve, mallory),
          admits(mallory, eve),
          admits(eve, eve, { admitted_by: member.publicKey }),
          admits(member, eve, { spanner_id: "another" }),
          { ...sound, signature },
          { ...admits(member, keys[4]), pubkey: eve.publicKey },
          { ...founding, pattern_claims: ["*"] },
          {
            ...sound,
            signature: signed(member, "card", { ...sound, signature: undefined }).signature,
          },
        ],
        revocations: [revokes(eve, member), {
          ...revokes(eve, member),
          revoked_by: anchor.founder,
        }],
        cards: [cardOf(eve, 9, "e"), { ...cardOf(eve, 9, "e"), pubkey: member.publicKey }],
        consumed_tokens: [spends(eve, "z"), { ...spends(member, "z"), token_sha256: sha256("w") }],
      };
      assert.deepEqual(join(held, forged), held);
    }),
    RUNS,
  );
});

Deno.test("a revoked bolt admits nobody, whatever the date on its rows and the order of hearing", () => {
  const [founder, gone, early, late, later] = keys;
  const kept = admits(gone, early, { at: 2 });
  const before = stateOf({ roster: [admits(founder, gone, { at: 1 }), kept] });
  const removal = join(before, { revocations: [revokes(founder, gone, [kept])] });
  const backdated = join(before, { roster: [admits(gone, late, { at: 2 }), admits(late, later)] });
  for (const facts of [join(removal, backdated), join(backdated, removal)]) {
    const live = (own) => keys.map(({ publicKey }) => new Roster(own).isLive(publicKey));
    assert.deepEqual(live(facts), [true, false, true, false, false]);
    const readmitted = join(facts, { roster: [admits(founder, late), admits(founder, gone)] });
    assert.deepEqual(live(readmitted), [true, false, true, true, true]);
  }
});

Deno.test("of two bolts that were admitted apart for one pattern, the earlier owns it", () => {
  const roster = new Roster(stateOf({
    roster: [admits(keys[0], keys[1], { at: 2 }), admits(keys[0], keys[2], { at: 1 })],
    cards: [cardOf(keys[1], 1, "late", ["web-*"]), cardOf(keys[2], 1, "early", ["*.eu"])],
  }));
  assert.equal(roster.ownerOf("web-1.eu").bolt_id, "early");
  assert.equal(roster.ownerOf("web-1.eu", keys[2].publicKey).bolt_id, "late");
  assert.match(roster.clashes.join(), /"web-\*" of late overlaps "\*\.eu" of early/);
});

Deno.test("an invite survives folding, and no change to any character", () => {
  const bundle = writeInvite(keys[0], {
    token: "t",
    spanner_id: "s",
    founder: anchor.founder,
    address: "https://a.example.org:8443",
    ca_fingerprint: sha256("ca"),
    expires_at: timestamp(0),
  });
  const folded = `\ufeff${bundle.replace(/.{72}/g, "$&\r\n ")}\r\n`;
  assert.deepEqual(readInvite(folded), readInvite(bundle));
  for (let at = 0; at < bundle.length; at++) {
    const other = bundle[at] === "A" ? "B" : "A";
    const altered = bundle.slice(0, at) + other + bundle.slice(at + 1);
    assert.throws(() => readInvite(altered), { status: 403 }, `at ${at}`);
  }
  assert.throws(() => readInvite(bundle.slice(0, -1)), { status: 403 });
});
