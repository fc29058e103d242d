import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, globSync } from "node:fs";
import { Scratch } from "../../../scripts/fleet/scratch.ts";
import { timestamp } from "../../lib/clock.ts";
import { generateSigningKey, Signer } from "../../lib/signing.ts";
import { rekeyLink } from "../identity.ts";
import { deputyStatement, signEnvelope, verifyEnvelope } from "./envelopes.ts";
import { Git } from "./git.ts";
import { Ledger } from "./ledger.ts";
import { Replica } from "./replica.ts";
import {
  carriedTo,
  delegate,
  foundingChain,
  projectOf,
  signingWith,
  verifyChain,
} from "./tokens.ts";

const NOW = Date.parse("2030-01-01T00:00:00Z");
const MAIN = "refs/heads/main";
const FOUND = { kind: "found", scope: "members-only", supersedes: null };

function someone() {
  const signer = new Signer(generateSigningKey());
  return { signer, signing: signingWith(signer) };
}

async function founder() {
  const ada = someone();
  return { ...ada, chain: await foundingChain(ada.signing, "notes") };
}

async function invitedBy({ signing, chain }, role, expires_at = null) {
  const guest = someone();
  const grant = { subject: guest.signing.key, role, issued_at: timestamp(NOW), expires_at };
  return { ...guest, chain: await delegate(signing, chain, grant) };
}

const signed = (who, deed, parents = []) => signEnvelope(who, deed, { parents, now: NOW });

/** Replicas of one project, and a working repository to make commits in. */
async function project(count) {
  const [scratch, ada] = [new Scratch(), await founder()];
  const [id, cwd] = [projectOf(ada.chain), scratch.write({}, "work")];
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b", ...args], { cwd })
      .toString().trim();
  git("init", "-q");
  const replicas = [];
  while (replicas.length < count) {
    replicas.push(await Replica.open(scratch.path(`r${replicas.length}`), id));
  }
  const act = async (at, who, deed) => at.accept([await signed(who, deed, at.ledger.frontier)]);
  const bundle = scratch.path("bundle");
  const pull = async (into, from) => {
    const landmarks = into.ledger.landmarks();
    const envelopes = from.lacking(landmarks);
    await from.bundleFor(bundle, { envelopes, landmarks });
    return into.accept(envelopes, bundle);
  };
  await act(replicas[0], ada, FOUND);
  for (const replica of replicas) await pull(replica, replicas[0]);
  return {
    ...{ ada, id, replicas, act, pull, git },
    commit: (text, ...parents) =>
      git("commit-tree", git("write-tree"), "-m", text, ...parents.flatMap((own) => ["-p", own])),
    async push(at, who, name, oid, force = false) {
      await new Git({ cwd }).bundle(bundle, { wants: oid ? [oid] : [], haves: [] });
      await at.takeObjects(bundle);
      const old = at.refs.shown.find((own) => own.name === name)?.oid ?? null;
      const updates = await at.updatesFor([{ name, oid, old, force }]);
      return act(at, who, { kind: "push", updates, head: null });
    },
    [Symbol.dispose]: () => scratch[Symbol.dispose](),
  };
}

const oidsOf = ({ refs }) => refs.shown.map(({ oid }) => oid).sort();

Deno.test("a chain holds only with every signature, admins in between, and five steps", async () => {
  const ada = await founder();
  const id = projectOf(ada.chain);
  const bob = await invitedBy(ada, "member");
  verifyChain(bob.chain, id);
  assert.throws(() => verifyChain(bob.chain, "0".repeat(64)), /does not begin/);
  assert.throws(() => verifyChain({ ...bob.chain, handle: "other" }, id), /does not begin/);
  const [root, token] = bob.chain.steps;
  const promoted = { ...bob.chain, steps: [root, { ...token, role: "admin" }] };
  assert.throws(() => verifyChain(promoted, id), /not signed/);
  await assert.rejects(invitedBy(bob, "member"), /takes an admin's token/);

  let last = ada;
  for (let steps = 2; steps <= 5; steps++) last = await invitedBy(last, "admin");
  await assert.rejects(invitedBy(last, "member"), /may have 5 steps/);
  const next = someone();
  const links = [rekeyLink(last.signer, next.signer, timestamp(NOW))];
  const rekeyed = carriedTo(last.chain, { key: next.signing.key, chain: links });
  assert.throws(() => verifyChain(rekeyed, id), /may have 5 steps/);
  verifyChain(rekeyed, id, { capped: false });
});

Deno.test("an envelope needs the right role, a live token, and a deputy only pushes", async () => {
  const ada = await founder();
  const refused = async (who, deed, why) => {
    const envelope = await signed(who, deed);
    assert.throws(() => verifyEnvelope(envelope, projectOf(ada.chain)), why);
  };
  const [bob, cy] = [await invitedBy(ada, "admin"), await invitedBy(ada, "admin")];
  const push = { kind: "push", updates: [{ ref: MAIN, oid: null, replaces: [] }], head: null };
  await refused(bob, FOUND, /only the founder/);
  await refused(bob, { kind: "revoke", revoked: cy.chain, reason: "" }, /nearer the founder/);
  await refused(bob, { kind: "revoke", revoked: ada.chain, reason: "" }, /cannot be revoked/);
  await refused(await invitedBy(ada, "member", timestamp(NOW)), push, /expired/);
  await refused({ ...bob, signing: cy.signing }, push, /not signed/);
  const { signing } = someone();
  const deputy = {
    key: signing.key,
    signature: await bob.signing.sign(deputyStatement(signing.key)),
  };
  verifyEnvelope(await signed({ ...bob, signing, deputy }, push), projectOf(ada.chain));
  await refused({ ...bob, signing, deputy }, { kind: "leave" }, /not signed/);
  await refused({ ...cy, signing, deputy }, push, /not signed/);
});

Deno.test("revoking an admin ends their invitations, and their later revocations", async () => {
  const ada = await founder();
  const [bob, cy] = [await invitedBy(ada, "admin"), await invitedBy(ada, "member")];
  const dan = await invitedBy(bob, "member");
  const start = Ledger.of(projectOf(ada.chain)).with([await signed(ada, FOUND)]).ledger;
  const revoke = (who, { chain }) =>
    signed(who, { kind: "revoke", revoked: chain, reason: "" }, start.frontier);
  const both = [await revoke(ada, bob), await revoke(bob, cy)];
  for (const order of [both, both.toReversed()]) {
    const ledger = order.reduce((own, envelope) => own.with([envelope]).ledger, start);
    assert.deepEqual(
      [bob, cy, dan].map(({ chain }) => ledger.statusOf(chain, NOW)),
      ["revoked", "active", "revoked"],
    );
  }
});

Deno.test("both sides of a diverged branch stay, until one is merged or deleted", async () => {
  using own = await project(2);
  const { ada, replicas: [a, b], commit, push, pull } = own;
  const base = commit("base");
  await push(a, ada, MAIN, base);
  await pull(b, a);
  const [left, right] = [commit("left", base), commit("right", base)];
  await push(a, ada, MAIN, left);
  await push(b, ada, MAIN, right);
  await push(a, ada, "refs/heads/x", base);
  await push(b, ada, "refs/heads/x/y", base);
  await pull(a, b);
  await pull(b, a);
  assert.deepEqual(a.refs, b.refs);
  assert.deepEqual(oidsOf(a), [left, right, base, base].sort());
  await push(a, ada, `refs/heads/x-diverged-${base.slice(0, 8)}`, null);
  await assert.rejects(push(a, ada, "refs/heads/x", base), /folder of the other's/);
  await push(a, ada, "refs/heads/x/y", null);

  const [winner, loser] = a.refs.shown;
  assert.equal(loser.name, `${MAIN}-diverged-${loser.oid.slice(0, 8)}`);
  await assert.rejects(push(a, ada, MAIN, loser.oid), /would lose commits/);
  const further = commit("further", winner.oid);
  await push(a, ada, MAIN, further);
  assert.deepEqual(a.refs.shown, [{ ...winner, oid: further }, loser]);
  const merge = commit("merge", further, loser.oid);
  await push(a, ada, MAIN, merge);
  await pull(b, a);
  assert.deepEqual(oidsOf(b), [merge]);

  await push(b, ada, MAIN, base, true);
  await b.repository.run(["gc", "--prune=now", "-q"]);
  assert.deepEqual(await b.repository.resolve([MAIN, merge]), [base, merge]);
  appendFileSync(`${b.folder}/envelopes.jsonl`, '{"deed":{"ki');
  assert.deepEqual((await Replica.open(b.folder, b.id)).refs, b.refs);
});

Deno.test("a revoked member's earlier pushes stay, and a later one is refused and kept aside", async () => {
  using own = await project(3);
  const { ada, replicas: [a, b, c], commit, push, pull, act } = own;
  const bob = await invitedBy(ada, "member");
  const early = commit("early");
  await push(b, bob, MAIN, early);
  await pull(a, b);
  await act(a, ada, { kind: "revoke", revoked: bob.chain, reason: "" });
  const late = commit("late", early);
  await push(b, bob, MAIN, late);
  assert.deepEqual(await pull(a, b), { taken: 0, refused: 1 });
  await pull(b, a);
  await pull(c, b);
  assert.deepEqual([a, b, c].map(oidsOf), [[early], [early], [early]]);
  assert.equal(a.ledger.digest, b.ledger.digest);
  assert.equal(b.ledger.setAside.length, 1);
  assert.deepEqual(await b.repository.resolve([`refs/kept/${late}`]), [late]);

  const updates = [{ ref: MAIN, oid: commit("unsent"), replaces: [] }];
  await assert.rejects(act(a, ada, { kind: "push", updates, head: null }), /history is missing/);
});

Deno.test("many packs become one, with what a forced push has replaced", async () => {
  using own = await project(1);
  const { ada, replicas: [a], commit, push } = own;
  const commits = Array.from({ length: 21 }, (_, at) => commit(`${at}`));
  for (const oid of commits) await push(a, ada, MAIN, oid, true);
  const packs = () => globSync(`${a.repository.path}/objects/pack/*.pack`).length;
  await a.repository.tidy();
  assert.equal(packs(), 21);
  await a.repository.tidy(Infinity);
  assert.deepEqual([packs(), await a.repository.resolve(commits)], [1, commits]);
});
