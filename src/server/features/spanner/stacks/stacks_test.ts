import assert from "node:assert/strict";
import { SYSTEM } from "../../../platform/caller.ts";
import { Stacks } from "./stacks.ts";

/** A bolt that last shared the tree "old", and serves `latest`, while another's publish is the head. */
function boltBehind(latest, tracked = {}) {
  const seen = { pushed: 0, followed: 0, theirs: null };
  const tracking = { founder: "0".repeat(64), commit: "c1", version: 1, digest: "old", ...tracked };
  const stacks = new Stacks({
    db: { get: () => tracking, write() {} },
    membership: { on: true, live: {}, others: [{ pubkey: "b" }], requireLive: () => ({}) },
    gossip: {
      onCounters() {},
      refresh() {},
      contactOf: () => ({ counters: { value: { stacks: seen.theirs } } }),
    },
    sharing: {
      beforePublish: (hook) => seen.catchUp = hook,
      latest: () => latest && { version: 2, digest: "old", origin: "", files() {}, ...latest },
      isSettled: () => latest !== undefined,
      follow: () => ++seen.followed + 1,
    },
    channel: { ask: () => Promise.reject(new Error("it broke off")) },
    puddle: { signer() {} },
    clock: () => 0,
    log: { warn() {}, error() {} },
  });
  stacks.project = {
    head: { commit: "c2", digest: "theirs" },
    conflicts: [],
    replica: { ledger: { digest: "ours", landmarks: () => [] } },
    commits: { writeTree() {}, treeOf: () => "tree", withFiles: (_, use) => use() },
    push: () => `pushed ${++seen.pushed}`,
  };
  stacks.open = () => stacks.project;
  return Object.assign(seen, { stacks });
}

Deno.test("the tree that was last shared crosses the head only if someone meant it to", async () => {
  for (
    const [latest, pushed] of [
      [{ kind: "publish", actor: "ann" }, 1],
      [{ kind: "rollback", actor: "ann", allowUnmatched: true }, 1],
      [{ kind: "rollback", actor: SYSTEM.name, allowUnmatched: true }, 0],
      [{ kind: "reload", actor: "ann" }, 0],
    ]
  ) {
    const bolt = boltBehind(latest);
    await bolt.catchUp({ force: true });
    assert.deepEqual([bolt.pushed, bolt.followed], [pushed, 1], JSON.stringify(latest));
  }
});

Deno.test("a bolt with no tree refuses a publish that the first head would replace", async () => {
  const bolt = boltBehind(undefined, { commit: "" });
  bolt.stacks.project.head = undefined;
  await assert.rejects(bolt.catchUp({ force: true }), /behind the shared stacks/);
});

Deno.test("a failed fetch is a problem only while there is something to fetch", async () => {
  const bolt = boltBehind({ version: 1 }, { commit: "c2" });
  bolt.theirs = { project: bolt.stacks.standing().project, history: "theirs" };
  await bolt.catchUp({ force: false });
  assert.match(bolt.stacks.standing().problem, /it broke off/);
  bolt.theirs.history = "ours";
  assert.equal(bolt.stacks.standing().problem, "");
});
