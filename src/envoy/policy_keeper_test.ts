import assert from "node:assert/strict";
import { documentBody, signDocument } from "../contract/signed_document.ts";
import { generateSigningKey, Signer } from "../lib/signing.ts";
import { assemblePolicy } from "../policy/resolve.ts";
import { openPolicy } from "./policy_keeper.ts";

Deno.test("a policy is refused if it is older, foreign, of another kind, or needs a newer envoy", () => {
  const signer = new Signer(generateSigningKey());
  const credentials = { identity: { envoyId: "me" }, trust: { policy_keys: [signer.publicKey] } };
  const open = (heading, policy = assemblePolicy([], {}), key = signer) =>
    openPolicy(
      signDocument(
        key,
        { kind: "policy", envoyId: "me", serial: 5, ...heading },
        documentBody(policy),
      ),
      credentials,
      5,
    );
  assert.equal(open({}).document.serial, 5);
  assert.throws(() => open({ serial: 4 }), /older than/);
  assert.throws(() => open({ envoyId: "you" }), /another envoy/);
  assert.throws(() => open({ kind: "task" }), /not signed/);
  assert.throws(() => open({}, undefined, new Signer(generateSigningKey())), /not signed/);
  assert.throws(() => open({}, { requires: ["teleport"] }), /needs teleport/);
});
