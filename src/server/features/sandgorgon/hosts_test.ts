import assert from "node:assert/strict";
import { requireOwnBolt, revokeEnvoys } from "./hosts.ts";

Deno.test("a machine is not provisioned under a hostname of another bolt", async () => {
  const referrals = { find: (hostname) => hostname === "eu-1" ? { boltId: "eu" } : undefined };
  await requireOwnBolt({ referrals }, "us-1");
  await assert.rejects(requireOwnBolt({ referrals }, "eu-1"), {
    status: 409,
    message: 'the hostname "eu-1" belongs to the bolt eu',
  });
});

Deno.test("an asset's envoy that has moved to another bolt is not said to be revoked", () => {
  const moved = { hostname: "eu-1", revokedAt: 1, movedTo: "eu" };
  const here = { hostname: "us-1", revokedAt: null, movedTo: null };
  const [revoked, notes] = [[], []];
  const parts = {
    envoys: { require: () => moved, revoke: (_tx, envoy) => revoked.push(envoy) },
    lifecycle: { note: (_tx, _asset, { message }) => notes.push(message) },
    clock: () => 0,
  };
  revokeEnvoys(parts, {}, { asset: { envoy_id: "e" }, also: here });
  assert.deepEqual(revoked, [here]);
  assert.deepEqual(notes, [
    "The envoy eu-1 has moved to the bolt eu, and must be revoked there",
    "Revoked the envoy us-1",
  ]);
});
