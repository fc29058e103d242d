import assert from "node:assert/strict";
import { Scratch, until } from "../../../scripts/fleet/mod.ts";
import { documentBody, signDocument } from "../../contract/signed_document.ts";
import { DAY } from "../../lib/duration.ts";
import { createLog } from "../../lib/log.ts";
import { generateSigningKey, Signer } from "../../lib/signing.ts";
import { StateFolder } from "../state/folder.ts";
import { CANCELLED, runCommand } from "./command.ts";
import { Ledger } from "./ledger.ts";
import { TaskRunner } from "./runner.ts";

Deno.test("an envoy acts once on an order that its server signed for it, and on no other", async () => {
  using scratch = new Scratch();
  const [ours, theirs] = [0, 1].map(() => new Signer(generateSigningKey()));
  const outcomes = [];
  let deliver;
  const runner = new TaskRunner({
    state: new StateFolder(scratch.root),
    credentials: {
      identity: { envoyId: "me", hostname: "h" },
      trust: { policy_keys: [ours.publicKey] },
    },
    link: {
      onDocument: (_, handler) => deliver = handler,
      onNotice() {},
      on() {},
      sendResults() {},
    },
    outbox: { add: (_, outcome) => outcomes.push(outcome) },
    mask: (text) => text,
    clock: Date.now,
    log: createLog({ write() {} }),
  });
  const stop = new AbortController();
  const running = runner.run({ stopping: stop.signal, killing: stop.signal });
  const order = ({ signer = ours, envoyId = "me", kind = "task", ...changes } = {}) =>
    signDocument(
      signer,
      { kind, envoyId, serial: 1 },
      documentBody({
        id: crypto.randomUUID(),
        action: "run",
        command: `echo ran >> ${scratch.path("trail")}`,
        posixOnly: false,
        timeoutMs: 60_000,
        nice: 0,
        expiresAt: Date.now() + 3 * DAY,
        ...changes,
      }),
    );

  assert.throws(() => deliver(order({ signer: theirs })), /not signed/);
  assert.throws(() => deliver(order({ kind: "policy" })), /not signed/);
  assert.throws(() => deliver(order({ envoyId: "other" })), /another envoy/);
  const good = order();
  for (
    const own of [order({ expiresAt: Date.now() - 1 }), order({ action: "dance" }), good, good]
  ) deliver(own);
  await until("all have ended", () => outcomes.length === 3);
  const ledger = new Ledger(scratch.path("tasks"));
  ledger.prune(Date.now() + 2 * DAY);
  deliver(good);
  stop.abort();
  await running;
  assert.deepEqual(outcomes.map(({ status }) => status).sort(), ["complete", "failed", "offline"]);
  assert.equal(scratch.read("trail"), "ran\n");
  ledger.prune(Date.now() + 5 * DAY);
  assert.deepEqual([...Deno.readDirSync(scratch.path("tasks"))], []);
});

Deno.test("a command that is cancelled before its start is not started", async () => {
  const { status } = await runCommand({ id: "x", command: "true", nice: 0, timeoutMs: 60_000 }, {
    hostname: "h",
    signal: AbortSignal.abort(CANCELLED),
    started: () => assert.fail("it was started"),
    mask: (text) => text,
  });
  assert.equal(status, "cancelled");
});
