import assert from "node:assert/strict";
import { tunnelQuestion } from "../../contract/scrier_stream.ts";
import { documentBody, signDocument } from "../../contract/signed_document.ts";
import { generateSigningKey, Signer } from "../../lib/signing.ts";
import { StateFolder } from "../state/folder.ts";
import { offerRemoteAccess } from "./mod.ts";

Deno.test("an envoy refuses a port that is not allowed, though the order is signed", async () => {
  const signer = new Signer(generateSigningKey());
  const handlers = {};
  const answered = Promise.withResolvers();
  offerRemoteAccess({
    state: new StateFolder("/nonexistent"),
    credentials: { identity: { envoyId: "e" }, trust: { policy_keys: [signer.publicKey] } },
    mask: (text) => text,
    link: {
      on() {},
      onNotice: ({ notice }, handler) => handlers[notice] = handler,
      onDocument: (kind, handler) => handlers[kind] = handler,
      notify: (_, answer) => answered.resolve(answer),
    },
  });
  handlers["scrier.ports"]({ ports: [10_001] });
  const kind = tunnelQuestion.question;
  const body = documentBody({ id: "q", asked: { session: crypto.randomUUID(), port: 10_002 } });
  handlers[kind](signDocument(signer, { kind, envoyId: "e", serial: 1 }, body));
  const { refusal } = await answered.promise;
  assert.deepEqual(refusal, { status: 403, message: "port 10002 is not in scrier.allowed_ports" });
});
